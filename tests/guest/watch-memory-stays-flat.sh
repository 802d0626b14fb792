# SPDX-License-Identifier: GPL-2.0-only
# guest: --cpus 1
# tags: by-name
# timeout: 3600
source tests/lib/guest.sh

resident_kib()
{
	awk '/^RssAnon/ { print $2 }' "/proc/$WATCH/status"
}

# Each million comes from a process of its own. It yields the one CPU to watch, which would
# otherwise fall behind and lower its duty.
read_a_million()
{
	must chrt --idle 0 dd if=/dev/nullb0 of=/dev/null bs=512 count=1000000 iflag=direct \
		status=none
	note "$(resident_kib) KiB after $SECONDS s"
}

load_dperf
load_null_blk irqmode=0
dperf-probe watch nullb0 --json --slower-than 1s --prometheus "$T/dperf.prom" >"$T/lines" &
WATCH=$!
wait_for test -e "$T/dperf.prom"

read_a_million
first=$(resident_kib)
for _ in 2 3 4 5; do
	read_a_million
done
check "memory is as it was after the first million" test "$(resident_kib)" -le $((first + 512))
kill -INT $WATCH
check "it ends cleanly" wait $WATCH
tail -n 1 "$T/lines" >"$T/total.json"
check_json "$T/total.json" "all were seen" '.capture.requests | equals(5000000)'
finish
