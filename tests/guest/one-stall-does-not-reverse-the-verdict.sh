# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The driver takes 90 µs and the disk 20, but once the disk takes 4 s. The disk works on one request
# at a time, so the other threads' requests wait behind that one.
source tests/lib/cases.sh

load_dperf
load_knowncost submit_after_ns=50000 device_ns=20000 irq_ns=40000 stall_ns=4000000000 stall_at=150
# A scheduler's worker keeps interrupts off for a good part of those 20 µs.
queue_set /dev/knowncost0 scheduler none
probe_case stall run --overwrite --no-log --repeat 1 --records 4096x50,4096x50,4096x50 \
	/dev/knowncost0
expect "timed: the usual request has the usual costs" \
	'.usual.stages | (.device | near(20000; 2; 1500)), (.submit + .irq | near(90000; 5))' \
	"timed: the stall is given apart" \
	'.stall | (.max_ns | near(4e9; 1)), (.stage | equals("device"))' \
	"it is an incident" '[.incidents[] | [.kind, .disk]] | equals([["stall", "knowncost0"]])' \
	"the verdict has both" '.conclusion | test("usual request.*stalled.* 4.0. s in the device")'
check_match "the text shows the maximum" "$(dperf-probe report "$CAPTURE" 2>&1)" 'maximum.*4.0. s'

must probe_json "$T/slowest.json" report --slowest 3 "$CAPTURE"
case_add slowest_report "$(<"$T/slowest.json")"
expect "--slowest leads to the culprit" \
	'.slowest_report.slowest[0] | [.cause, .culprit, .victims] | equals(["device", null, 2])' \
	"and its victims point to it" '[.slowest_report.slowest[1:][].culprit] | equals([0, 0])' \
	"timed: what is usual is not dragged along" \
	'.slowest_report.slowest[0].stages.device.usual_ns | near(20000; 2; 1500)'
finish_cases
