# SPDX-License-Identifier: GPL-2.0-only
# tags: every-kernel
# ports: 5.10
source tests/lib/cases.sh

DISK=/dev/knowncost0

load_dperf
load_knowncost depth=4 device_ns=100000 max_kb=128 memory_backed=0
for scheduler in none mq-deadline; do
	queue_set $DISK scheduler $scheduler
	probe_case "small writes, $scheduler" trace -d $DISK -- \
		dd if=/dev/zero of=$DISK bs=4k count=256 conv=fsync status=none
	expect "counts agree" 'counts_agree, (.request_bytes | equals(1048576))' \
		"merges agree" 'agrees(.merges; .merges), .merges > .requests'

	direct_reads $DISK 2 bs=4M
	blktrace_start $DISK
	probe_case "large reads, $scheduler" trace -d $DISK -- "${READS[@]}"
	expect_blktrace
	expect "counts agree" 'counts_agree, (.request_bytes | equals(8388608))' \
		"splits are blktrace's" \
		".splits | positive, equals($(grep -c '^X' "$T/blktrace/events"))" \
		"no size is above the driver's limit" \
		'.request_sizes[].bytes | between(512; 131072)' \
		"every part has its process" '[.processes[].comm] | equals(["dd"])'
done
finish_cases
