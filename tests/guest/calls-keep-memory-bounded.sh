# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio:size=1G
# tags: by-name
# timeout: 3600
source tests/lib/guest.sh

M=$T/mount

# measure NAME PROCESSES: each writes to ten new files. Sets $PEAK to the report's memory, in KiB.
measure()
{
	must mkdir "$M/$1"
	# shellcheck disable=SC2016
	must dperf-probe trace --calls -d "$M" -o "$T/$1.dperf" -- dash -c 'i=0
		while [ $((i += 1)) -le "$1" ]; do
			(for file in 0 1 2 3 4 5 6 7 8 9; do echo >"$0/$i-$file"; done)
		done' "$M/$1" "$2" >/dev/null
	must /run/busybox time -f %M -o "$T/peak" dperf-probe report --json --by file "$T/$1.dperf" \
		>"$T/$1.json"
	PEAK=$(<"$T/peak")
	note "$2 processes: $PEAK KiB"
	check_json "$T/$1.json" "$1: every write is seen" \
		".syscalls[] | select(.syscall == \"write\").call | .total.count + .left_out | equals($2 * 10)"
}

load_dperf
must mkfs.ext4 -q -b 1024 -N 200000 -O ^has_journal /dev/lab/virtio
must mkdir "$M"
must mount /dev/lab/virtio "$M"
measure half 5000
first=$PEAK
measure whole 10000
check "twice the files and processes take at most a fifth more memory" test "$PEAK" -le $((first * 6 / 5))
must umount "$M"
finish
