# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# Under this clock no cache is cold, so the probes cost what their calibration says.
source tests/lib/cases.sh

DISK=/dev/knowncost0

load_dperf
load_knowncost memory_backed=0 device_ns=10000

probe_case sweep sweep --sizes 4k --count 4000 $DISK
case_add driver_saw "$(knowncost_counter requests)"
expect "the driver saw the windows, the warm-up and the trials" \
	'.driver_saw as $all | .capture | .requests + .trial_requests | equals($all)' \
	"a trial's transfer is a request" \
	'.trials.transfers as $n | .capture.trial_requests | equals($n)' \
	"none of them counts, or is missed" \
	'is_whole, ([.requests, .call.total.count, .capture.lost_requests] | equals([4000, 4000, 0]))' \
	"timed: the probes cost what was calibrated" '.trials.probe_ratio | near(1; 20)' \
	"the range holds the figure" '., .points[0] | .driver | .own_range_ns as [$low, $high] |
		.own_ns_per_request | between($low; $high)'
check_match "the text has the range" "$(dperf-probe report "$CAPTURE")" \
	'Driver CPU +[0-9.]+ µs \([0-9.]+ to [0-9.]+\)'
check_match "and so has the CSV" "$(case_csv driver_own_low_ns driver_own_high_ns)" \
	'^[0-9.]+ [0-9.]+$'

probe_case run run --no-log --repeat 1 --scale 0.1 $DISK
expect "a run has a range too" '.driver.own_range_ns | length | equals(2)' \
	"and at most half as many transfers again" '.trials.transfers | between(1; 320)'

while :; do :; done &
probe_case "a busy machine" sweep --sizes 4k --count 100 --repeat 1 $DISK
must kill $!
expect "timed: has no range, and says why" '[.driver.own_range_ns, .trials] | equals([null, null])' \
	"timed: in words" '.no_range_reason | test("idle machine")'

probe_case trace trace -d $DISK -- lab-reads -n 20 $DISK
expect "has no range" '.driver.own_range_ns | equals(null)'
check_match "a trace says that it has only the calibration" "$(dperf-probe report "$CAPTURE")" \
	"by calibration alone"
finish_cases
