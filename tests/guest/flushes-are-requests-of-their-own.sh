# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio
# tags: every-kernel
# ports: 5.10
# An fsync's own request never reaches the driver, and the flush that does borrows its tag.
source tests/lib/cases.sh

DISK=/dev/lab/virtio

load_dperf
for type in ext4 xfs; do
	mount_fresh $type $DISK "$T/mnt"
	for scheduler in none mq-deadline; do
		queue_set $DISK scheduler $scheduler
		probe_case "$type, $scheduler, run" run --no-log --repeat 1 --io buffered \
			--records 4096x4,8192x2,512x8 "$T/mnt"
		expect "nothing is unmatched" is_whole \
			"each thread's fsync has stages" \
			'op("flush").call | .total.count >= 3, .left_out == 0' \
			"and hold the driver's time" \
			'op("flush").call.stages.submit.sum_ns | positive'

		# Frozen and thawed, a file system has nothing left to write later.
		must /run/busybox fsfreeze --freeze "$T/mnt"
		blktrace_start $DISK
		# shellcheck disable=SC2016
		probe_case "$type, $scheduler" trace -d $DISK -- /run/busybox sh -ec '
			fsfreeze --unfreeze "$0"
			/bin/dd if=/dev/zero of="$0/file" bs=4k count=20 oflag=sync status=none
			fsfreeze --freeze "$0"' "$T/mnt"
		expect_blktrace
		must /run/busybox fsfreeze --unfreeze "$T/mnt"
		expect "bytes agree" bytes_agree \
			"flushes agree" 'agrees(.flushes; .flushes), .flushes >= 20' \
			"and stand apart" \
			'.flushes as $n | op("flush") | [.requests, .request_bytes]
			 | equals([$n, 0])'
	done
	must umount "$T/mnt"
done
finish_cases
