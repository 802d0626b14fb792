# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio
# With five threads, some interrupts come while a CPU is in the submit routine's kprobe. The kernel
# then skips the kprobe by which virtio_blk is seen to finish a request.
# tags: parallel
source tests/lib/cases.sh

load_dperf
probe_case "a busy disk" run --no-log --repeat 1 --overwrite --force /dev/lab/virtio
expect "each record is a request" 'is_whole, (.requests + .merges | equals(12800))' \
	"no probe is called missed" 'does_not_warn("missed_probes")' \
	"the disk's end is seen" is_attributed
finish_cases
