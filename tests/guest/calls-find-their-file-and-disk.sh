# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# timeout: 600
# shellcheck disable=SC2016
source tests/lib/calls.sh

# expect_rows CALL FILE: all calls of this name, and all that they read or wrote, are one file's.
expect_rows()
{
	expect "$1: they are on $2" \
		"[.groups[] | select(.key.syscall == \"$1\" and .call).key.file] | equals([\"$2\"])"
}

load_dperf
load_knowncost size_mb=128 write_cache=1 device_ns=1000000
must modprobe -a overlay btrfs

calls_case "a raw device" lab-calls synced-writes $D 20
expect_own write
expect_rows write "(raw)"
probe_case "a raw device, by io_uring" trace --calls -d $D -- lab-reads -n 20 -d 2 $D
expect "each read is a call" '[.syscalls[] | [.syscall, .call.total.count, .call.requests_per_call]]
			      | equals([["io_uring_read", 20, 1]])'

# As a container's runtime does, in a namespace that the tool cannot see into.
mount_fresh ext4 $D "$M"
must mkdir "$M"/{lower,upper,work,merged}
calls_case "an overlay that comes later" /run/busybox unshare -m sh -c '
	mount -t overlay -o "lowerdir=$0/lower,upperdir=$0/upper,workdir=$0/work" overlay "$0/merged" &&
	lab-calls synced-writes "$0/merged/log" 20 &&
	lab-calls cached-reads "$0/merged/log" 7 3>/dev/null' "$M"
expect_own write
expect_rows write "$M/upper/log"
expect "cached reads count too" "$(call pread64) | [.total.count, .cached] | equals([7, 7])" \
	"the file has one row" '[.files[] | select(.file | endswith("log")) | .asked_bytes] | equals([27 * 4096])'

# Names are said again each second.
calls_case "a renamed file" /run/busybox sh -c '
	lab-calls synced-writes "$0/before" 5 && mv "$0/before" "$0/after" && sleep 2 &&
	lab-calls synced-writes "$0/after" 5 3>/dev/null' "$M"
expect_rows write "$M/before"
expect "with all its bytes" '[.files[] | select(.file | test("before|after")) | .asked_bytes, .data_bytes]
			     | equals([40960, 40960])'
must umount "$M"

knowncost_set device_ns=0
must mkfs.btrfs -qfK $D >/dev/null
knowncost_set device_ns=1000000
calls_case "btrfs that comes later" /run/busybox unshare -m sh -c '
	mount -t btrfs "$1" "$0" && lab-calls synced-writes "$0/log" 5 &&
	lab-calls cached-reads "$0/log" 7 3>/dev/null && umount "$0"' "$M" $D
expect_own write
expect_rows write "knowncost0:/log"
expect "cached reads count too" "$(call pread64) | [.total.count, .cached] | equals([7, 7])" \
	"mounting is a call, and so is unmounting" \
	'[.syscalls[] | select(.call.requests_per_call > 0).syscall | select(test("mount"))] | sort
	 | equals(["mount", "umount2"])'

# Many more calls than any table of recent ones has room for.
load_knowncost disks=2 size_mb=16 device_ns=100000
probe_case "two disks" trace --calls -d knowncost0 knowncost1 -- /run/busybox sh -c '
	lab-calls synced-writes /dev/knowncost1 3 && lab-calls cached-reads /dev/knowncost0 5000 &&
	lab-calls synced-writes /dev/knowncost1 3' 3>/dev/null
expect "each call counts for its own" '[.disks[].call.total.count] | equals([5000, 6])'
finish_cases
