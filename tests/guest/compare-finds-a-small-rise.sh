# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

OWN='.metrics[] | select(.metric == "driver_own_ns_per_request")'

capture()
{
	must dperf-probe sweep /dev/knowncost0 --sizes 4k --count 100 -o "$T/$1" >/dev/null
}

load_dperf
load_knowncost submit_after_ns=50000 device_ns=200000 irq_ns=40000
capture before
capture again
knowncost_set irq_ns=44500
capture after

probe_json "$T/out.json" compare "$T"/{before,again,after}
# shellcheck disable=SC2016
check_json "$T/out.json" \
	"the first metric keeps its place" '.metrics[0].metric | equals("driver_cpu_ns_per_request")' \
	"timed: only the changed driver differs" "$OWN"' | [.figures[].verdict] |
		equals(["reference", "no clear difference", "higher"])' \
	"timed: by 5%" "$OWN"' | .figures[2].ratio | between(1.04; 1.06)' \
	"timed: in its interrupt handler" '.metrics[] | select(.stage == "irq") | .figures |
		.[2].value - .[0].value | near(4500; 5)' \
	"and the parameter is the one other difference" '.differences | equals([{
		what: "module_parameter", name: "knowncost.irq_ns", values: ["40000", "40000", "44500"]}])'

check_status "timed: a rise above the limit fails" 4 dperf-probe compare "$T"/{before,after} --fail-above 3
check_status "timed: one below it passes" 0 dperf-probe compare "$T"/{before,after} --fail-above 7
check_status "timed: so does a fall" 0 dperf-probe compare "$T"/{after,before} --fail-above 0
finish
