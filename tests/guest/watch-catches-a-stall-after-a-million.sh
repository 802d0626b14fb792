# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: by-name
# timeout: 1800
source tests/lib/guest.sh

load_dperf
load_knowncost memory_backed=0 size_mb=16384 device_ns=20000
dperf-probe watch knowncost0 --json --prometheus "$T/dperf.prom" --snapshot "$T/snapshots" \
	>"$T/lines" &
WATCH=$!
wait_for test -e "$T/dperf.prom"
knowncost_set stall_in=device stall_ns=50000000 stall_at=1000001
must lab-reads -n 1050000 /dev/knowncost0 >/dev/null
kill -TERM $WATCH
must wait $WATCH

tail -n 1 "$T/lines" >"$T/total.json"
check_json "$T/total.json" "every request was stamped" \
	'.capture | [.requests, .lost_events] | equals([1050000, 0])'
files=("$T"/snapshots/*)
check_equal "the stall leaves one snapshot" "${#files[@]}" 1
check "of a bounded size" test "$(stat -c %s "${files[0]}")" -le $((65 << 20))
must probe_json "$T/slowest.json" report --slowest 1 "${files[0]}"
check_json "$T/slowest.json" \
	"whose slowest request is the stalled one" '.slowest[0] | (.cause | equals("device")),
		(.total_ns | between(50000000; 51000000)), (.comm | equals("lab-reads"))' \
	"among those of the last seconds" '.ranked | between(100000; 500000)'
finish
