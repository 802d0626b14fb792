# SPDX-License-Identifier: GPL-2.0-only
# tags: alone
source tests/lib/guest.sh

# The tool looks for the module in the tree that it was built in.
TOOL=$T/tree/build/dperf-probe
KO=$T/tree/kmod/dperf.ko
as=()

# explains NAME REGEX: trace refuses, and gives that reason.
explains()
{
	check_status "$1: trace needs the module" 3 "${as[@]}" "$TOOL" trace -d knowncost0 -- true
	check_match "$1: reason and cure" "$ERR" "$2"
}

load_knowncost size_mb=16
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
must mkdir -p "${TOOL%/*}" "${KO%/*}"
must cp /run/lab/bin/dperf-probe "$TOOL"
must chmod -R a+rwX "$T"
release=$(uname -r)

explains "not built" "not built.*make module"
check_status "check says that something is missing" 3 "$TOOL" check "$T/mnt"
check_status "so does a run that asks for detail" 3 "$TOOL" run --no-log --detail light "$T/mnt"
must sed "s/vermagic=./vermagic=1/" /run/lab/dperf.ko >"$KO"
explains "wrong kernel" "built for Linux 1.*this is ${release//+/.}.*again"
must cp /run/lab/dperf.ko "$KO"
explains "not loaded" "not loaded.*insmod $KO"

load_dperf
check_status "with it, check is content" 0 "$TOOL" check "$T/mnt"
check_match "and has attached the probes" "$OUT" \
	"hooks +ok +block layer, submit routine, interrupts"
as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
explains "not root" "only root.*sudo"
must "${as[@]}" "$TOOL" run --json --no-log --scale 0.01 --repeat 1 "$T/mnt" \
	>"$T/user.json" 2>/dev/null
check_json "$T/user.json" "a user gets call times, and is told why no more" \
	'[.call.total.count, .raw_disk_ns, any(.warnings[].message; test("sudo"))] |
	 equals([128, null, true])'
as=()
unload dperf

# Linux 6.1 has no such switch.
if [[ -e /proc/sys/kernel/io_uring_disabled ]]; then
	write_to /proc/sys/kernel/io_uring_disabled 2
	check_status "depth needs io_uring" 3 "$TOOL" sweep --depth 1,2 "$T/mnt"
	check_match "and that is said" "$ERR" "needs io_uring.*io_uring_disabled"
fi

# What "make modules_install" would leave.
must mkdir -p "$T/lib/modules/$release/updates"
must cp /run/lab/dperf.ko "$T/lib/modules/$release/updates"
must depmod -b "$T" 2>/dev/null
must mount --bind "$T/lib/modules" /lib/modules
check_status "root gets the installed module loaded" 0 "$TOOL" trace -d knowncost0 -- true

[[ -e /sys/kernel/security/lockdown ]] || must mount -t securityfs none /sys/kernel/security
write_to /sys/kernel/security/lockdown integrity
check_status "once loaded, it works under lockdown" 0 "$TOOL" check "$T/mnt"
check_match "with its kprobes" "$OUT" "hooks +ok +block layer, submit routine"
unload dperf
explains "installed but unsigned" "no signature that the kernel trusts.*mokutil"
must umount /lib/modules
explains "built but unsigned" "not signed.*mokutil"
finish
