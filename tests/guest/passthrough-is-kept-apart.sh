# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio-scsi,nvme
# tags: every-kernel
# Commands that bypass the bio layer: they have no sector, and some have no data or no disk.
source tests/lib/cases.sh

load_dperf
DISK=/dev/$(disk_name /dev/lab/virtio-scsi)
direct_reads "$DISK" 10
probe_case SG_IO trace -d "$DISK" -- /run/busybox sh -ec "
	sg_turs --number=5 $DISK
	sg_raw --request=512 --outfile=/dev/null $DISK 28 00 00 00 00 00 00 00 01 00 2>/dev/null
	${READS[*]}"
expect "nothing is unmatched" is_whole \
	"the commands stand apart" \
	'op("passthrough") | [.requests, .request_bytes] | equals([6, 512])' \
	"reads are the kernel's" 'diskstats(.disks[0].name) as $kernel | op("read")
		| [.requests, .request_bytes] | equals([$kernel.reads, $kernel.bytes])' \
	"sizes are those of reads alone" '[.request_sizes[].bytes] | equals([4096])'

# Admin commands have a queue of their own, which is not the disk's.
DISK=/dev/$(disk_name /dev/lab/nvme)
direct_reads "$DISK" 10
probe_case NVMe trace -d "$DISK" -- /run/busybox sh -ec "
	nvme admin-passthru $DISK --opcode=6 --cdw10=1 --data-len=4096 --read >/dev/null 2>&1
	nvme io-passthru $DISK --opcode=2 --namespace-id=1 --data-len=512 --read >/dev/null 2>&1
	${READS[*]}"
expect "nothing is unmatched" is_whole \
	"the I/O command stands apart" \
	'op("passthrough") | [.requests, .request_bytes] | equals([1, 512])' \
	"reads are dd's alone" \
	'op("read") | [.requests, .request_bytes, interrupts] | equals([10, 40960, 10])'
finish_cases
