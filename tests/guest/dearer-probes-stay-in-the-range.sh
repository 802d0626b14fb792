# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme --pin
# kernels: 6.12
# tags: slow
# make: build/lab/6.12/dear/dperf.ko
# timeout: 900
# The truth is the figure of probes that cost what was calibrated, which other tests hold to the
# test driver's log. tests/dear delays each stamp once the calibration is over.
source tests/lib/cases.sh

# dear [PARAMETER=VALUE]...
dear()
{
	unload dperf
	must insmod build/lab/6.12/dear/dperf.ko "$@"
}

# measure NAME DISK
measure()
{
	probe_case "$1" sweep --sizes 4k --count 3000 "$2"
	note "$(jq -c '[.driver | .own_ns_per_request, .own_range_ns, .probe_ns_per_request] +
		       [.trials.probe_ratio, .trials.probe_ratio_ci95]' "$T/case.json")"
}

# planted DISK TIMES PARAMETER=VALUE...
planted()
{
	dear "${@:3}"
	measure "${1##*/}, ${*:3}" "$1"
	expect "timed: the probes are at least $2 times as dear" \
		".trials.probe_ratio | between($2; infinite)" \
		"timed: the figure is too high" ".driver.own_ns_per_request > $truth * 1.2" \
		"timed: the truth lies in the range" \
		".driver.own_range_ns as [\$low, \$high] | $truth | between(\$low; \$high)"
}

load_dperf
probe_case "the default run on NVMe" run --no-log --overwrite /dev/lab/nvme
note "$(jq -c '.driver | [.own_ns_per_request, .own_range_ns]' "$T/case.json")"
expect "timed: its range is narrow" \
	'.driver | (.own_range_ns[1] - .own_range_ns[0]) / .own_ns_per_request | between(0; 0.15)'

load_knowncost memory_backed=0 device_ns=10000
for disk in /dev/lab/nvme /dev/knowncost0; do
	load_dperf
	measure "${disk##*/}" $disk
	truth=$(jq .driver.own_ns_per_request "$T/case.json") honest=$CAPTURE
	planted $disk 2 before_ns=46 after_ns=46
	planted $disk 4 before_ns=276
	planted $disk 4 after_ns=276
	check_status "timed: on ${disk##*/}, compare blames no driver for them" 0 \
		dperf-probe compare --fail-above 2 "$honest" "$CAPTURE"
done

honest=$CAPTURE
knowncost_set submit_calls=1 submit_insns=150
measure "a slower driver" /dev/knowncost0
check_status "timed: a rise is found beside probes that are as dear" 4 \
	dperf-probe compare --fail-above driver=2 "$honest" "$CAPTURE"
finish_cases
