# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: a stripe for each chunk size given, under sweep and under bonnie++.
# The disks ncr and ncr-2 share a controller, and ncr-3 has its own.

# measure NAME CHUNK DISK DISK
measure()
{
	mdadm --create /dev/md0 --quiet --run --level 0 --chunk "${2^^}" --raid-devices 2 "${@:3}"
	dperf-probe sweep /dev/md0 --sizes 16k,64k,128k --count 50 --label "$1" \
		-o "/results/sweep-$1.dperf" >/dev/null

	mkfs.ext4 -q -F -E nodiscard,lazy_journal_init=1 /dev/md0 128M
	mount -o noinit_itable /dev/md0 /tmp/stripe
	# Direct I/O, so that a file much smaller than memory still comes from the disks.
	dperf-probe trace -d /tmp/stripe --label "$1" -o "/results/bonnie-$1.dperf" -- \
		bonnie++ -q -u root -d /tmp/stripe -D -f -s 32:65536 -r 0 -n 0 -z 1 \
		>"/results/bonnie-$1.txt"
	umount /tmp/stripe
	mdadm --quiet --stop /dev/md0
	mdadm --zero-superblock "${@:3}"
}

export MDADM_NO_UDEV=1
modprobe raid0
mkdir /tmp/stripe
for chunk; do
	measure "one-$chunk" "$chunk" /dev/lab/ncr /dev/lab/ncr-2
	measure "two-$chunk" "$chunk" /dev/lab/ncr /dev/lab/ncr-3
done
