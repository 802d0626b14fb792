# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# timeout: 150
source tests/helpers/service.sh

load_dperf
load_knowncost device_ns=200000
dperf-probe watch --json --interval 200ms --prometheus "$METRICS" >"$T/lines" 2>"$T/said" &
SERVICE=$!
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
kill -TERM $SERVICE
check "it outlived the disk and the trace" wait $SERVICE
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
SERVICE=$!
wait_for has_reads knowncost0 0
knowncost_set stall_in=device stall_ns=50000000 stall_at=2000
reads knowncost0 2500
wait_for test -s "$T/saved"
reads knowncost0 500
kill -TERM $SERVICE
must wait $SERVICE
files=("$T"/snapshots/*)
check_match "a stall leaves one snapshot, and says so" "${#files[@]} $(<"$T/saved")" \
	"^1 [0-9:]+ snapshot: ${files[0]}\$"
must probe_json "$T/slowest.json" report --slowest 1 "${files[0]}"
check_json "$T/slowest.json" \
	"whose slowest request is the stalled one" '.slowest[0] | (.cause | equals("device")),
		(.total_ns | between(50000000; 60000000)), (.comm | equals("lab-reads"))' \
	"and which is whole" '(.ranked | equals(2500)), ([.warnings[].code] | equals([]))'
# watch_reads NAME [FLAG]...: leaves the last line of a watch over 4 s of reads in $T/NAME.json.
watch_reads()
{
	rm "$METRICS"
	dperf-probe watch knowncost0 --json --prometheus "$METRICS" "${@:2}" >"$T/lines" &
	SERVICE=$!
	wait_for has_reads knowncost0 0
	reads knowncost0 2000
	kill -TERM $SERVICE
	must wait $SERVICE
	/run/busybox tail -n 1 "$T/lines" >"$T/$1.json"
}

knowncost_set submit_after_ns=20000 irq_ns=10000 device_ns=2000000
watch_reads whole
watch_reads sliced --duty 5
check_json "$T/sliced.json" \
	"in slices, the counts are the disk's" \
	'.disks[0] | [.requests, .request_bytes] | equals([2000, 2000 * 4096])' \
	"timed: about a twentieth is stamped" '(.duty | between(0.03; 0.09)),
		(.capture.requests | between(40; 200))' \
	"none of the rest is lost" '.capture | [.unmatched_requests, .lost_requests] | equals([0, 0])' \
	"timed: the stages are those of a whole capture" "($(<"$T/whole.json")) as \$whole |
		(\"submit\", \"device\", \"irq\") as \$stage | .disks[0].request.stages[\$stage].mean_ns |
		near(\$whole.disks[0].request.stages[\$stage].mean_ns; 5)"

rm "$METRICS"
dperf-probe watch knowncost0 --quiet --prometheus "$METRICS" --duty 5 -i 200ms --slower-than 1s \
	>"$T/hanging" 2>/dev/null &
SERVICE=$!
wait_for has_reads knowncost0 0
must /run/busybox usleep 200000
knowncost_set stall_in=device stall_ns=4200000000 stall_at=1
lab-reads -n 1 /dev/knowncost0 >/dev/null &
wait_for has_metric $'incidents_total{device="knowncost0",kind="unfinished"} 1\n'
check "a hang that began between slices is noticed while it lasts" test -d /proc/$!
wait $!
kill -TERM $SERVICE
must wait $SERVICE
check_equal "and printed once" "$(/run/busybox grep -c 'unfinished: read' "$T/hanging")" 1
finish
