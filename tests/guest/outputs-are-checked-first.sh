# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# What only root can set up. tests/cli/outputs-spare-other-files.sh has the rest.
source tests/lib/guest.sh

TRACE=(dperf-probe trace -d knowncost0)
OLD=tests/fixtures/trace.dperf

# refused NAME FILE REASON
refused()
{
	check_status "$1 is refused" 1 "${TRACE[@]}" -o "$2" -- echo ran
	check_match "$1: before the command runs, with the cause" "$OUT|$ERR" "^\|.*$3"
}

# scratch_of ARGUMENT...: the folder in which a trace keeps its nameless capture.
scratch_of()
{
	# shellcheck disable=SC2016
	dperf-probe trace --detail light "$@" -- /run/busybox sh -c 'ls -l /proc/$PPID/fd' 2>&1 |
		/run/busybox sed -n 's|.* -> \(.*\)/#[0-9]* (deleted)|\1|p'
}

load_dperf
load_knowncost size_mb=32
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
must modprobe loop

must mkfs.ext4 -q -O ^has_journal "$T/mnt/image" 2M >/dev/null
must mkdir "$T/loop"
# Some kernels mount no device that is open for writing, as it is under 'mount -o loop'.
LOOP=$(must losetup --find --show "$T/mnt/image") || exit
must mount "$LOOP" "$T/loop"
must losetup --detach "$LOOP"
refused "a mounted image" "$T/mnt/image" "not a dperf capture"

must /run/busybox dd if=/dev/zero of="$T/mnt/swap" bs=64k count=2 2>/dev/null
must /run/busybox mkswap "$T/mnt/swap" >/dev/null
must /run/busybox swapon "$T/mnt/swap" 2>/dev/null
refused "a swap file" "$T/mnt/swap" "in use as swap"
must /run/busybox swapoff "$T/mnt/swap"

must /run/busybox cp $OLD "$T/mnt/old"
: >"$T/bound"
must /run/busybox mount -o bind "$T/mnt/old" "$T/bound"
refused "a bind-mounted capture" "$T/bound" "mount point"
must /run/busybox umount "$T/bound"

must chattr +i "$T/mnt/old"
refused "an immutable capture" "$T/mnt/old" immutable
must chattr -i "$T/mnt/old"

must /run/busybox chown 12:34 "$T/mnt/old"
must /run/busybox chmod 640 "$T/mnt/old"
must "${TRACE[@]}" --detail light -o "$T/mnt/old" -- /run/busybox true &>/dev/null
check_equal "a replaced capture keeps its owner and mode" \
	"$(/run/busybox stat -c '%u:%g %a' "$T/mnt/old")" "12:34 640"

check_status "a name that the command takes is a failure" 1 "${TRACE[@]}" -o "$T/late" -- \
	/run/busybox sh -c "echo data >$T/late; lab-reads -n 9 /dev/knowncost0"
check_equal "the command's file is kept" "$(<"$T/late")" data
# If the journal commits meanwhile, the reads have a row of their own.
check_match "and so is the report" "$OUT" " 9 requests| read +9 "
check_match "and the capture" "$ERR" "is in $T/late.partial"

# /tmp, and $T with it, is hidden for a while.
must /run/busybox mount -o bind "$T/mnt" /tmp
on_disk=$(scratch_of -d /dev/knowncost0)
below_loop=$(scratch_of -d loop0)
must /run/busybox umount /tmp
check_match "the scratch capture avoids a traced device" "$on_disk" "^/(var/tmp|dev/shm)$"
check_match "and the disk below a traced loop device" "$below_loop" "^/(var/tmp|dev/shm)$"
must umount "$T/loop"
finish
