# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk nvme:latency=40000000
# tags: every-kernel
# kernels: 6.12 6.12-rt latest debug
# QEMU delays each request by 40 ms of the host's time. On Linux 6.1 its controller answers no read
# after a reset, with or without dperf.
source tests/lib/cases.sh

DISK=/dev/lab/nvme
DELAY_NS=40000000

load_dperf
probe_case reset trace -d $DISK -- /run/busybox sh -ec "lab-reads -t -d 2 -n 60 $DISK &
	until read reads writes </sys/block/nvme0n1/inflight && [ \$reads = 2 ]; do :; done
	echo 1 >/sys/class/nvme/nvme0/reset_controller; wait"
expect "counts agree" counts_agree \
	"it is an incident" '[.incidents[] | select(.kind != "stall") | [.kind, .disk]]
		| equals([["reset", "nvme0n1"]])' \
	"timed: requests wait it out in recovery" \
	"(.incidents[] | select(.kind == \"reset\").duration_ns) as \$ns
	 | stage(\"recovery\").max_ns | near(\$ns; 10; 2 * $DELAY_NS)" \
	"timed: and not in the block layer" \
	'stage("recovery").max_ns as $ns | stage("block", "queue").max_ns | between(0; $ns / 4)'

finish_cases
