# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/guest.sh

# requests CAPTURE: what was asked of the disk, in order.
requests()
{
	dperf-probe report --format csv "$1" 2>/dev/null |
		awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
			 { print $at["op"], $at["sector"], $at["bytes"] }'
}

load_dperf
load_knowncost size_mb=32
load_null_blk
must dperf-probe trace -d knowncost0 -o "$T/first" -- sh -c '
	dd if=/dev/zero of=/dev/knowncost0 bs=16k seek=100 count=10 oflag=direct status=none
	dd if=/dev/knowncost0 of=/dev/null bs=4k skip=7 count=20 iflag=direct status=none' >/dev/null
must dperf-probe report "$T/first" --op read,write --format blktrace >"$T/first.bin"
must dperf-probe trace -d nullb0 -o "$T/again" -- fio --name=replay --read_iolog="$T/first.bin" \
	--replay_redirect=/dev/nullb0 --direct=1 --ioengine=io_uring --iodepth=32 >/dev/null

check "the capture has the 30 requests" test "$(requests "$T/first" | wc -l)" -ge 30
check_equal "the other disk gets the same ones" "$(requests "$T/again")" "$(requests "$T/first")"
finish
