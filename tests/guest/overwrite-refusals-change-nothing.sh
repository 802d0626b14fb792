# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/guest.sh

DISK=/dev/knowncost0

fingerprint()
{
	/run/busybox dd if=$DISK bs=1M iflag=direct 2>/dev/null | /run/busybox md5sum
}

# refused NAME REASON ARGUMENT...: the bytes are those of before, once any dirty page is written.
refused()
{
	local before

	/run/busybox sync
	before=$(fingerprint)
	check_status "$1: refused" 1 dperf-probe run --no-log --scale 0.01 --repeat 1 "${@:3}"
	check_match "$1: with the reason" "$ERR" "$2"
	/run/busybox sync
	check_equal "$1: not one byte changed" "$(fingerprint)" "$before"
}

in_use()
{
	refused "$1" "$2" --overwrite --force "${3-$DISK}"
}

wipe()
{
	must /run/busybox dd if=/dev/zero of=$DISK bs=1M count=4 oflag=direct 2>/dev/null
}

test_has_begun()
{
	(($(knowncost_counter requests) > 20))
}

load_dperf
load_knowncost size_mb=4
must modprobe -a loop dm-mod raid0
must mkdir "$T/mnt"

must mkfs.ext4 -q -O ^has_journal $DISK
refused "a file system" 'signature \(ext4\).*--force' --overwrite $DISK
refused "-o on a device" "it is a device" -o $DISK "$T"
before=$(fingerprint)
check_status "--log on a device is refused" 1 dperf-probe run --log $DISK "$T"
check_status "without --overwrite it is read" 0 dperf-probe run --no-log --scale 0.01 \
	--repeat 1 $DISK
check_match "and that is said" "$ERR" "only read"
check_status "sweep does not write without it" 2 dperf-probe sweep --op write $DISK
check_equal "and none of them changed a byte" "$(fingerprint)" "$before"
must mount -o ro $DISK "$T/mnt"
in_use "mounted" "it is mounted on $T/mnt"
must /run/busybox losetup /dev/loop0 $DISK
in_use "a loop over a mounted disk" "$DISK is mounted" /dev/loop0
must umount "$T/mnt"
in_use "behind a loop" "behind the loop device loop0"
must /run/busybox losetup -d /dev/loop0

must /run/busybox mkswap $DISK >/dev/null
must /run/busybox swapon $DISK
in_use "swap" "in use as swap"
must /run/busybox swapoff $DISK

must dmsetup create --noudevsync held --table "0 8192 linear $DISK 0"
in_use "under device-mapper" "member of dm-0"
must dmsetup remove --noudevsync held
must dmsetup create --noudevsync broken <<<"0 64 error"$'\n'"64 8128 linear $DISK 64"
refused "a failed probe" "cannot be read.*--force" --overwrite /dev/dm-0
must dmsetup remove --noudevsync broken

wipe
MDADM_NO_UDEV=1 must mdadm -q --create /dev/md0 --run -l0 -n1 --force -e 1.0 -c 64 $DISK
in_use "an active RAID member" "member of md0"
MDADM_NO_UDEV=1 must mdadm -q --stop /dev/md0
refused "an inactive RAID member" "linux_raid_member" --overwrite $DISK

wipe
printf 'LUKS\xba\xbe\x00\x01' >$DISK
refused "LUKS" "crypto_LUKS" --overwrite $DISK

wipe
must sfdisk -q $DISK <<<"start=64"
refused "a partition table" "partition table" --overwrite $DISK
must mkfs.ext4 -q -O ^has_journal ${DISK}p1
must mount -o ro ${DISK}p1 "$T/mnt"
in_use "a mounted partition" "its partition knowncost0p1 is mounted"
must umount "$T/mnt"
must /run/busybox losetup /dev/loop0 ${DISK}p1
in_use "a partition behind a loop" "its partition knowncost0p1 is behind"
must /run/busybox losetup -d /dev/loop0

before=$(fingerprint)
knowncost_reset
dperf-probe run --no-log --overwrite --force --repeat 10000 $DISK &
wait_for test_has_begun
kill -STOP $!
check "--force does write" test "$(fingerprint)" != "$before"
in_use "held by a run" "another program is using it"
kill -KILL $!
wait 2>/dev/null
finish
