# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append vdso=0
# tags: slow
source tests/lib/guest.sh

PARAMETERS=/sys/module/knowncost/parameters
READS="lab-reads -n 500 /dev/knowncost0 >/dev/null"

trace()
{
	must probe_json "$T/$1.json" trace -d knowncost0 -- /run/busybox sh -c "$2"
}

load_dperf
load_knowncost memory_backed=0 submit_after_ns=100000 device_ns=200000
trace tsc "$READS"
knowncost_set guest_clock=100
check_equal "the clock source is the test driver's" \
	"$(</sys/devices/system/clocksource/clocksource0/current_clocksource)" knowncost
trace guest "$READS"
trace moved "echo 80 >$PARAMETERS/guest_clock; sleep 4; $READS"

echo "{\"tsc\": $(<"$T/tsc.json"), \"guest\": $(<"$T/guest.json"), \"moved\": $(<"$T/moved.json")}" >"$T/all"
note "$(jq -c 'map_values(.request.stages | [.probe, .submit, .device | .mean_ns])' "$T/all")"
# The test driver spends its time by a clock that now ticks every 100 ns.
check_json "$T/all" \
	"timed: the probes cost what they do with the TSC" \
	'.tsc.request.stages.probe.mean_ns as $tsc | .guest.request.stages.probe.mean_ns | near($tsc; 5)' \
	"timed: the stages are right, also once the TSC has another rate" \
	'(.guest, .moved).request.stages | .device.mean_ns | near(200000; 1)'
finish
