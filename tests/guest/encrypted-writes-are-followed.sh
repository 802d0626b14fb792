# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio
# kernels: latest
# tags: slow
# blk-crypto's fallback, which this kernel has, writes a new bio in place of the queued one.
source tests/lib/cases.sh

DISK=/dev/lab/virtio

load_dperf
must mkfs.ext4 -q -F -b 4096 -O encrypt -E nodiscard,lazy_itable_init=0 $DISK 64M
must mkdir "$T/mnt"
must mount -o inlinecrypt,commit=600,no_prefetch_block_bitmaps $DISK "$T/mnt"
must mkdir "$T/mnt/secret"
must e4crypt add_key -S 0x1234 "$T/mnt/secret" <<<passphrase >/dev/null
must dd if=/dev/zero of="$T/mnt/secret/file" bs=1M count=4 conv=fsync status=none

# write_case NAME BYTES COUNT
write_case()
{
	probe_case "$1" trace --by process -d $DISK -- dd if=/dev/zero of="$T/mnt/secret/file" \
		bs="$2" count="$3" oflag=direct conv=notrunc status=none
	expect "every request is counted" counts_agree \
		"each is followed from its bio, and is the writer's" \
		"[.groups[] | select(.key.process | tostring | test(\"dd\")).request_bytes] | add |
		 equals($2 * $3)" \
		"none is cut" '.request.total.count as $whole | .requests | equals($whole)'
}

write_case small 4096 50
# The fallback splits at 1 MiB, and the queue's limit then splits its copies.
queue_set $DISK max_sectors_kb 256
write_case split $((4 << 20)) 1
must umount "$T/mnt"
finish_cases
