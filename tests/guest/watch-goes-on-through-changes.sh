# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# timeout: 150
source tests/lib/guest.sh

METRICS=$T/dperf.prom

reads()
{
	must lab-reads -n "$2" "/dev/$1" >/dev/null
}

has_metric()
{
	[[ -d /proc/$WATCH ]] || ktap_exit_fail_msg "watch has ended"
	[[ -e $METRICS && $(<"$METRICS") == *$'\n'"dperf_$1"* ]]
}

# has_reads DISK COUNT
has_reads()
{
	has_metric "requests_total{device=\"$1\",op=\"read\"} $2"$'\n'
}

load_dperf
load_knowncost device_ns=200000
dperf-probe watch --json --interval 200ms --prometheus "$METRICS" >"$T/lines" &
WATCH=$!
wait_for has_reads knowncost0 0
reads knowncost0 100

load_null_blk irqmode=2 completion_nsec=100000
wait_for has_reads nullb0 0
reads nullb0 30
wait_for has_reads nullb0 30
unload null_blk
reads knowncost0 100

check "a trace starts while it runs" probe_json "$T/trace.json" trace -d knowncost0 -- \
	bash -c "lab-reads -n 50 /dev/knowncost0 >/dev/null
		 until [[ \$(<$METRICS) == *'dperf_paused 1'\$'\\n'* ]]; do sleep 0.1; done"
check_json "$T/trace.json" "and sees its requests" '.requests | equals(50)'
wait_for has_metric $'duty_ratio 1.0000\n'
reads knowncost0 20
wait_for has_reads knowncost0 270
pass "the watch's counter has every request"
kill -TERM $WATCH
check "it outlived the disk and the trace" wait $WATCH
/run/busybox tail -n 1 "$T/lines" >"$T/total.json"
check_json "$T/total.json" \
	"the totals have both disks" \
	'[.disks[] | [.name, .requests]] | equals([["knowncost0", 270], ["nullb0", 30]])' \
	"each with its own stages" '[.disks[].request.stages.device.p50_ns] |
		(.[0] > .[1] * 1.5), length == 2' \
	"it stamped again after the trace, and not during it" \
	'.disks[0].request.total.count | between(120; 220)' \
	"and says so" '.duty < 1 and .counts_from == "kernel"'

rm "$METRICS"
dperf-probe watch knowncost0 --quiet --prometheus "$METRICS" --snapshot "$T/snapshots" >"$T/saved" &
WATCH=$!
wait_for has_reads knowncost0 0
knowncost_set stall_in=device stall_ns=50000000 stall_at=2000
reads knowncost0 2500
wait_for test -s "$T/saved"
reads knowncost0 500
kill -TERM $WATCH
must wait $WATCH
files=("$T"/snapshots/*)
check_match "a stall leaves one snapshot, and says so" "${#files[@]} $(<"$T/saved")" \
	"^1 [0-9:]+ snapshot: ${files[0]}\$"
must probe_json "$T/slowest.json" report --slowest 1 "${files[0]}"
check_json "$T/slowest.json" \
	"whose slowest request is the stalled one" '.slowest[0] | (.cause | equals("device")),
		(.total_ns | between(50000000; 60000000)), (.comm | equals("lab-reads"))' \
	"and which is whole" '(.ranked | equals(2500)), ([.warnings[].code] - ["probe_cost"] | equals([]))'
finish
