# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: alone every-kernel
source tests/lib/cases.sh

READS=(lab-reads -n 2000 /dev/nullb0)

# switched_off NAME FILE REGEX: the file switches kprobes off, and a message that matches says so.
switched_off()
{
	local words

	write_to "$2" 0
	dperf-probe trace --json -d nullb0 -- lab-reads -n 100 /dev/nullb0 >"$T/off.json" 2>"$T/said"
	words=$(<"$T/said")
	check_match "$1: trace names the setting" "$words" "$3"
	check_json "$T/off.json" "$1: driver CPU is given only if the submit routine was seen" \
		'(.driver.own_ns_per_request != null) as $given
		 | .request.stages.submit.mean_ns // 0 | . > 0 | equals($given)'
	check_match "$1: so does check" "$(dperf-probe check /dev/nullb0 2>&1)" "$3"
	check_match "$1: and watch" "$(dperf-probe watch nullb0 --count 2 -i 50ms 2>&1)" "$3"
	write_to "$2" 1
	probe_case "$1 back on" trace -d nullb0 -- lab-reads -n 100 /dev/nullb0
	expect "the figures are whole again" 'counts_agree, is_attributed'
}

load_dperf
load_null_blk irqmode=2 completion_nsec=10000
for detail in full light; do
	probe_case "overflow in $detail detail" trace -d nullb0 --detail $detail --ring-size 4k -- \
		"${READS[@]}"
	expect "the ring overflowed" '.capture.lost_requests | between(100; 2000)' \
		"what was seen and what was lost is all" \
		'diskstats("nullb0").requests as $all | .requests + .capture.lost_requests
		 | equals($all), equals(2000)'
done

# The newest kernels refuse to have it switched off.
if echo 0 2>/dev/null >/proc/sys/kernel/ftrace_enabled; then
	switched_off ftrace /proc/sys/kernel/ftrace_enabled ftrace_enabled
fi
switched_off kprobes /sys/kernel/debug/kprobes/enabled kprobes/enabled

shifted=(unshare --time --monotonic 1000 --fork dperf-probe)
check_status "time namespace: trace refuses" 3 "${shifted[@]}" trace -d nullb0 -- true
check_match "time namespace: and says why" "$ERR" "time namespace"
check_status "time namespace: check agrees" 3 "${shifted[@]}" check /dev/nullb0
check_match "time namespace: for the same reason" "$OUT$ERR" "time namespace"
finish_cases
