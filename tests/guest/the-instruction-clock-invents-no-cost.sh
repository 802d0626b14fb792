# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --cpus 4 --disk nvme,virtio
# kernels: 6.12
source tests/lib/cases.sh

SWEEP=(--count 20 --sizes 16k)

load_dperf
queue_set /dev/lab/nvme scheduler none
queue_set /dev/lab/virtio scheduler none

# For 16 KiB, NVMe allocates a page and a list of addresses, and virtio_blk a few hundred bytes.
probe_case virtio sweep /dev/lab/virtio "${SWEEP[@]}"
virtio=$(jq .driver.own_ns_per_request "$T/case.json")
probe_case nvme sweep /dev/lab/nvme "${SWEEP[@]}" --threads 1
expect "clearing memory does not make it the dearer" ".driver.own_ns_per_request < $virtio"

probe_case "one reader" run /dev/lab/nvme --records 4096x100 --repeat 1 --no-log
alone=$(jq .driver.own_ns_per_request "$T/case.json")
probe_case "four readers" run /dev/lab/nvme --records 4096x100,4096x100,4096x100,4096x100 \
	--repeat 1 --no-log
expect "they do not pay for each other's turns" ".driver.own_ns_per_request < 1.1 * $alone"

check_status "a sweep by threads is refused" 2 dperf-probe sweep /dev/lab/nvme --threads 1,4
check_match "with the reason" "$ERR" "CPUs take turns"
check "but not on one CPU" taskset -c 2 dperf-probe sweep /dev/lab/nvme "${SWEEP[@]}" --threads=2
finish_cases
