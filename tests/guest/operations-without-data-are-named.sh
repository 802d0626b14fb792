# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
source tests/lib/cases.sh

# expect_ops "COUNT EXACT_OP OP...": the latest case has these requests, besides any reads.
expect_ops()
{
	check_equal "$CASE: each is named" \
		"$(case_csv exact_op op | grep -v '^read' | sort | uniq -c | xargs)" "$1"
}

load_dperf
load_scsi_debug dev_size_mb=32 lbpu=1 lbpws=1 ndelay=200000
probe_case SCSI trace -d "$DISK" -- /run/busybox sh -ec "
	/sbin/blkdiscard -f -p 1M -l 8M $DISK; /sbin/blkdiscard -f -z -p 1M -l 4M $DISK
	/bin/dd if=/dev/zero of=$DISK bs=4k count=10 oflag=direct status=none"
expect_ops "8 discard discard 10 write write 4 write_zeroes other"
expect "counts agree" counts_agree \
	"only data is throughput" '(40960 + ([op("read").request_bytes] | add // 0)) as $data
		| (.data_bytes | equals($data)), (.bytes_per_s * .measured_ns / 1e9 | near($data; 0.1))'
unload scsi_debug

load_null_blk zoned=1 zone_size=4 gb=1 memory_backed=1 irqmode=2 completion_nsec=100000
probe_case zones trace -d nullb0 -- /run/busybox sh -ec '
	for command in open close finish reset; do blkzone $command -c 2 /dev/nullb0; done
	blkzone reset /dev/nullb0'
expect_ops "2 zone_close other 2 zone_finish other 2 zone_open other 2 zone_reset other \
1 zone_reset_all other"
expect "they move no data" '.bytes_per_s | equals(0)'

# On a zoned disk btrfs appends its data.
mount_fresh btrfs /dev/nullb0 "$T/mnt"
probe_case appends trace -d nullb0 -- dd if=/dev/zero of="$T/mnt/file" bs=64k count=4 \
	oflag=direct status=none
expect_ops "4 zone_append write"
expect "they are writes, with their data" 'op("write").data_bytes | equals(4 * 65536)'
finish_cases
