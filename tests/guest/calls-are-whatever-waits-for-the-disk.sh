# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# timeout: 600
# shellcheck disable=SC2016
source tests/lib/calls.sh

# workloads NAME "WORKLOAD PATH COUNT"...: several in one capture, which takes long to start.
workloads()
{
	probe_case "$1" trace --calls --by file,syscall -d $D -- /run/busybox sh -c \
		'for each; do lab-calls $each || exit; done' sh "${@:2}" 3>"$T/own.json"
	case_add own "$(jq -s add "$T/own.json")"
	expect "nothing is lost" '.capture.lost_events | equals(0)'
}

load_dperf
load_knowncost size_mb=64 write_cache=1 depth=2 max_kb=64 device_ns=0
queue_set $D scheduler none
queue_set $D stable_writes 1
mount_fresh ext4 $D "$M"
must mkdir -p "$M"/{a,b}/folder
must dd if=/dev/zero "of=$M/source" bs=1M count=2 status=none
for file in rewritten mapped locked wal a/folder/file b/folder/file; do
	must dd if=/dev/zero "of=$M/$file" bs=64k count=1 status=none
done
remount ext4
for file in source mapped locked wal; do
	: <"$M/$file"
done
knowncost_set device_ns=5000000

workloads "any call" "rewrite $M/rewritten 4" "sendfile $M/source 20" "store $M/mapped 10" \
	"behind-lock $M/locked 5"
expect_own sendfile
expect_own fchmod
expect "timed: close and open have the time that they waited" \
	"(\"close\", \"openat\") as \$name | .own[\$name].slow_ns as \$own
	 | .syscalls[] | select(.syscall == \$name).call.total.sum_ns | near(\$own; 3; 5100000)" \
	"close is not served from the cache" "$(call close) | [.total.count, .cached] | equals([4, 0])" \
	"timed: a store waits for write-back" \
	".own.fault.sum_ns as \$own | $(call fault)
	 | .waits_ns_per_call.writeback * .total.count | near(\$own; 2)" \
	"timed: fchmod sleeps for a lock's holder" \
	"$(call fchmod) | .waits_ns_per_call.lock_holder / (.total.mean_ns - .stages.runnable.mean_ns)
	 | between(0.98; 1)" \
	"each has the file of its I/O" \
	'[.groups[] | select(.call and (.key.syscall | IN("close", "fault", "sendfile"))).key.file]
	 | sort | equals(["'"$M"'/" + ("mapped", "rewritten", "source")])' \
	"calls that needed no disk are left out" \
	'[.syscalls[].syscall | select(IN("wait4", "clock_nanosleep", "read", "execve"))] | equals([])' \
	"the bytes asked for stand beside those moved" \
	'.files[] | select(.file | endswith("/source")) | [.asked_bytes, .data_bytes >= 81920]
	 | equals([81920, true])' \
	"timed: the closing sentence blames the disk" '.conclusion | test("mainly to waiting for the disk")'

must sync -f "$M"
knowncost_set device_ns=1000000
for mode in buffered direct registered; do
	workloads "linked, $mode" "link-$mode $M/wal 10"
	# The worker begins the fsync before the program gets to see that the write has ended.
	expect_own io_uring_write 30000
	expect_own io_uring_fsync
	expect "each fsync has its flush" "$(call io_uring_fsync) | [.flushes_per_call >= 1, .cached] | equals([true, 0])" \
		"waiting for them is no further call" '.call.total.count | equals(20)'
	[[ $mode == buffered ]] ||
		expect "each write has its own request" \
			"$(call io_uring_write) | [.requests_per_call, .flushes_per_call] | equals([1, 0])"
done

# Of the lab's kernels, those of Debian for x86-64 have 32-bit system calls.
has_i386()
{
	[[ $HOSTTYPE == x86_64 && $LAB_KERNEL != debug ]]
}

workloads "others" "aio $M/wal 10" "uring-statx $M/a/folder/file 1" \
	"$(has_i386 && echo "i386 $M/b/folder/file 3" || echo "cached-reads $M/wal 1")"
expect_own aio_write
expect_own aio_fsync
expect "an aio fsync has its flush" "$(call aio_fsync).flushes_per_call | between(1; 2)" \
	"so has an operation that io_uring leaves to a worker" \
	"$(call io_uring_statx) | [.total.count, .requests_per_call >= 1] | equals([1, true])"
if has_i386; then
	expect_own open
	expect_own read
fi

calls_case "a nap" lab-calls nap "$M/wal" 5
expect_own write
expect "timed: the nap is the rest" \
	'.own as $own | .program.other.asleep_ns | near($own.clock_nanosleep.sum_ns; 1)' \
	"and the closing sentence says so" \
	'.conclusion | test("not the disk.s: it spent 200 ms asleep, mainly in clock_nanosleep[^.]*[.]?[^.]*disk[.]$")'
must umount "$M"

# The debug kernel keeps no schedstat, against which a program's time is set.
[[ $LAB_KERNEL != debug ]] || finish_cases
knowncost_set device_ns=0
account_prepare ls
account_cases ext4 ls
must umount "$ROOT/proc"
finish_cases
