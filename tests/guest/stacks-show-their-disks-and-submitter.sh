# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio:size=256M,virtio:size=256M
# tags: every-kernel
source tests/lib/cases.sh

A=/dev/$(disk_name /dev/lab/virtio) B=/dev/$(disk_name /dev/lab/virtio-2)
KEY=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f

# trace_stack NAME TARGET MEMBERS [COPIES]: 20 writes and 20 reads of 64 KiB, which the members see
# as so many times 20 transfers.
trace_stack()
{
	probe_case "$1" trace -d "$2" -- /run/busybox sh -ec "
		/bin/dd if=/dev/zero of=$2 bs=64k count=20 oflag=direct conv=notrunc status=none
		/bin/dd if=$2 of=/dev/null bs=64k count=20 iflag=direct status=none"
	expect "the disks underneath are shown" \
		"[.disks[] | select((.bio_based | not) and .requests > 0)] | length | equals($3)" \
		"bytes agree on each" bytes_agree \
		"so do reads" '([.disks[] | select(.bio_based | not).name] as $names
			| [diskstats($names[]).reads] | add) as $n
			| op("read").requests | equals($n)' \
		"the data is dd's" '[.processes[] | select(.comm == "dd").request_bytes] | add
			| equals(65536 * 20 * ('"${4-2}"'))'
}

trace_device()
{
	trace_stack "$@"
	expect "the stack has its bios, and its own cost" \
		'.disks[0] | (.request_bytes | equals(65536 * 40)), (.own.count | equals(40))'
}

trace_mapped()
{
	must dmsetup create "$1" --table "$2"
	trace_device "dm-$1" /dev/dm-0 "$3"
	must dmsetup remove "$1"
}

make_array()
{
	must mdadm --create /dev/md0 --quiet --run --raid-devices=2 "$@" "$A" "$B"
	# The first to open it has it searched for partitions.
	: </dev/md0
}

load_dperf
must modprobe -a dm-crypt xts raid0 raid1 btrfs
trace_mapped linear "0 1000 linear $A 0"$'\n'"1000 8000 linear $B 64" 2
trace_mapped crypt "0 8192 crypt aes-xts-plain64 $KEY 0 $A 0" 1

make_array --level=1 --assume-clean --bitmap=none
# Or a timer would mark it clean, with writes that only one side may count.
write_to /sys/block/md0/md/safe_mode_delay 0
trace_device RAID1 /dev/md0 2 3
must mdadm --quiet --stop /dev/md0

make_array --level=0 --chunk=16
trace_device RAID0 /dev/md0 2
mount_fresh ext4 /dev/md0 "$T/mnt"
probe_case "run on a stripe" run --no-log --repeat 1 --records 65536x8,4096x8 "$T/mnt"
expect "nothing is unmatched" is_whole \
	"the members are named" '.disks[0] | [.name, .members] | equals(["md0", ["vda", "vdb"]])' \
	"each has its stages" '.disks[1, 2] | stage("submit", "irq").sum_ns | positive' \
	"the stack has its own cost" \
	'.disks[0] | .request.total.sum_ns as $all | .own.sum_ns | between(1; $all)' \
	"calls are followed through it" \
	'.call.stages.submit.sum_ns | positive' \
	"no request is foreign" '.capture.foreign_requests | equals(0)'
must umount "$T/mnt"
must mdadm --quiet --stop /dev/md0

must mkfs.btrfs -q -f -K -d raid0 "$A" "$B" >/dev/null
must mount -o "noatime,device=$B" "$A" "$T/mnt"
# btrfs may serve a direct read through the page cache, and would then read ahead.
write_to /sys/fs/btrfs/*/bdi/read_ahead_kb 0
: >"$T/mnt/file"
must sync -f "$T/mnt"
trace_stack btrfs "$T/mnt/file" 2
finish_cases
