# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel slow
# timeout: 900
# Time and bytes that add up can still be booked to the wrong party.
source tests/lib/cases.sh

CGROUP=$T/cgroup DISK=/dev/knowncost0 M=$T/mnt
FSYNC='.syscalls[] | select(.syscall == "fsync").call'

load_dperf
must mkdir "$CGROUP"
must mount -t cgroup2 none "$CGROUP"
write_to "$CGROUP/cgroup.subtree_control" "+io +memory"
must mkdir "$CGROUP/box"
JOIN="echo \$\$ >$CGROUP/box/cgroup.procs"

# This disk takes one request at a time, so the others of an fsync wait for a tag or in the scheduler.
load_knowncost size_mb=320 device_ns=1000000 write_cache=1
mount_fresh btrfs "$DISK" "$M"
probe_case "fsync on btrfs" trace --calls -d "$M" -- \
	dd if=/dev/zero "of=$M/log" bs=4k count=20 oflag=sync status=none
expect "timed: a call is in the disk for a millisecond with each of its requests" \
	'.syscalls[] | select(.syscall == "write").call | (.requests_per_call * 1e6) as $planted
	 | .device_share * .total.mean_ns | near($planted; 2)'

# Two writers in a cgroup, whose bios are left to its worker, and one outside. 128 KiB become 4.
# A request is of its first bio's file, so those of two files must not merge.
queue_set "$DISK" nomerges 2
must mount -o remount,compress=lzo "$M"
probe_case compression trace --calls -d "$M" --by file,cause -- /run/busybox sh -c "
	dd if=/dev/zero of=$M/outside bs=1M count=1 status=none
	$JOIN; dd if=/dev/zero of=$M/small bs=1M count=2 status=none
	dd if=/dev/zero of=$M/large bs=1M count=4 status=none
	/bin/sync -f $M"
expect "each file has its compressed bytes, and its writer" \
	'[.groups[] | select(.key.file and .requests > 0 and (.key.file | startswith("/")))
	  | [(.key.file | split("/") | last), .key.cause.comm, .request_bytes / 1024]]
	 | sort | equals([["large", "dd", 128], ["outside", "dd", 32], ["small", "dd", 64]])'
must umount "$M"

# The write-back that another process has begun is held, and an fsync outside the cgroup waits for it.
load_knowncost size_mb=64 device_ns=1000000 write_cache=1
mount_fresh ext4 "$DISK" "$M"
write_to "$CGROUP/box/io.max" "$(</sys/block/knowncost0/dev) wbps=10000"
# The hold lasts 41 s, which outlasts any leap of the clock while a program is read from the host.
probe_case "held write-back" trace --calls -d "$M" -- /run/busybox sh -c "
	/run/busybox sh -c '$JOIN; exec /bin/dd if=/dev/zero of=$M/data bs=400k count=1 conv=fdatasync status=none' &
	until grep -q 'Writeback: *[1-9][0-9][0-9]' /proc/meminfo; do usleep 10000; done
	usleep 1000000; /bin/sync $M/data; wait"
expect "timed: the fsync is told of the other's limit" \
	"$FSYNC"' | .total.mean_ns as $total | ($total | between(2e9; 41e9)),
	 (hold("io.max") | (.ns_per_call | near($total; 2)), (.setting | equals("io.max of /box is wbps=10000")))'
write_to "$CGROUP/box/io.max" "$(</sys/block/knowncost0/dev) wbps=max"

# bfq idles on the writer's queue, in case more comes, while the journal's request waits.
must modprobe bfq
queue_set "$DISK" rotational 1
queue_set "$DISK" scheduler bfq
queue_set "$DISK" iosched/low_latency 0
queue_set "$DISK" iosched/slice_idle 40
write_to "$CGROUP/box/io.bfq.weight" 500
probe_case "bfq" trace --calls -d "$M" -- /run/busybox sh -c \
	"$JOIN; exec /bin/dd if=/dev/zero of=$M/log bs=512 count=20 oflag=dsync status=none"
case_add explained "$(dperf-probe report --json --slowest 5 "$CAPTURE" 2>/dev/null)"
expect "timed: the write waits for the journal, which bfq holds for slice_idle" \
	'first(.explained.slowest[] | select(.kind == "call"))
	 | (hold("scheduler").total_ns | between(39e6; 45e6)), (.sentence
	 | or_show(test("asleep, waiting for the journal.s commit, .* by the I/O scheduler .*slice_idle is 40")))'
must umount "$M"
must rmdir "$CGROUP/box"
write_to "$CGROUP/cgroup.subtree_control" "-io -memory"

load_knowncost size_mb=16 device_ns=100000
make_crypt secret 32768 "$DISK"
mount_fresh ext4 /dev/mapper/secret "$M"
must dd if=/dev/zero "of=$M/data" bs=64k count=10 conv=fsync status=none
direct_reads "$M/data" 10 bs=64k
probe_case "dm-crypt" trace --calls -d "$M" -- "${READS[@]}"
expect "timed: decryption is the stack's time, and no wake-up" \
	'(.disks[0].request.total.mean_ns - .disks[1].request.total.mean_ns) as $above
	 | .syscalls[] | select(.syscall == "read").call.stages
	 | (.stack.mean_ns | near($above; 2)), (.wake.mean_ns | between(0; $above / 10))'
must umount "$M"
must dmsetup remove --noudevsync secret

# md marks an array as dirty before its first write.
load_knowncost disks=2 size_mb=16 write_cache=1
must modprobe raid1
must mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --assume-clean --bitmap=none \
	--metadata=1.2 /dev/knowncost[01]
probe_case "md's superblock" trace --calls -d md0 --by file -- \
	dd if=/dev/zero of=/dev/md0 bs=4k count=1 oflag=direct status=none
expect "it is metadata, and there is no journal" \
	'[.groups[].key.file] | or_show(index(["(metadata)"]) and (index(["(journal)"]) | not))'
must mdadm --quiet --stop /dev/md0
finish_cases
