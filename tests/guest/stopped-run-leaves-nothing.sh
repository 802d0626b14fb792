# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/guest.sh

OLD=$PWD/tests/fixtures/run.dperf

free_space()
{
	/run/busybox stat -f -c '%f blocks, %d inodes' "$T/mnt"
}

test_has_begun()
{
	(($(knowncost_counter requests) > 300))
}

nothing_is_left()
{
	check_equal "$1: no file is left" "$(/run/busybox ls -A "$T/mnt" "$T/out")" "$listing"
	must sync -f "$T/mnt"
	check_equal "$1: nor any block" "$(free_space)" "$space"
	check "$1: the old capture is kept" /run/busybox cmp "$T/out/old.dperf" "$OLD"
	check "$1: the module unloads" /run/busybox rmmod dperf
	load_dperf
}

load_dperf
load_knowncost size_mb=16
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
must mkdir "$T/out"
must cp "$OLD" "$T/out/old.dperf"
cd "$T/out" || exit
listing=$(/run/busybox ls -A "$T/mnt" "$T/out")
space=$(free_space)

for stop in run:INT:130 run:KILL:137 sweep:TERM:143; do
	IFS=: read -r command signal status <<<"$stop"
	knowncost_reset
	dperf-probe "$command" --repeat 10000 -o old.dperf "$T/mnt" &
	wait_for test_has_begun
	kill "-$signal" $!
	wait $! 2>/dev/null
	check_equal "$command, SIG$signal: the exit code says so" $? "$status"
	nothing_is_left "$command, SIG$signal"
done

check_status "too large a test is refused" 1 dperf-probe run --scale 100 -o old.dperf "$T/mnt"
check_match "before it starts" "$ERR" "no room for the test: it needs"

# Between repeats the files' blocks are free, and somebody else takes them.
knowncost_reset
dperf-probe run --io sync --records 256kx8 --repeat 10000 -o old.dperf "$T/mnt" 2>"$T/errors" &
wait_for test_has_begun
while kill -0 $! 2>/dev/null; do
	/run/busybox cat /dev/zero >>"$T/mnt/filler" 2>/dev/null
done
wait $!
check_equal "a file system that fills up is a failure" $? 1
check_match "with the reason" "$(<"$T/errors")" "No space left on device"
must rm "$T/mnt/filler"
nothing_is_left "full"

has_read_much()
{
	local reads

	read -r reads _ <"$block/stat"
	((reads > 300))
}

must modprobe sd_mod
must modprobe scsi_debug dev_size_mb=16 delay=0
wait_for compgen -G "/dev/sd?" >/dev/null
block=$(echo /sys/block/sd?)
dperf-probe run --scale 0.01 --repeat 10000 -o gone.dperf "/dev/${block##*/}" 2>"$T/errors" &
wait_for has_read_much
write_to "$block/device/delete" 1
wait $!
check_equal "a disk that vanishes is a failure" $? 1
check_match "with the reason" "$(<"$T/errors")" "vanished.*is in gone.dperf"
check_status "and finished repeats are kept" 0 dperf-probe report gone.dperf
check_match "which the report shows" "$OUT" "[0-9]+ repeats"
finish
