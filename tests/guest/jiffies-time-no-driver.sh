# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append clocksource=jiffies
# tags: slow
source tests/lib/guest.sh

CURE="clock source is jiffies.*Choose another"

load_dperf
load_null_blk
must probe_json "$T/sweep.json" sweep --sizes 4k --count 5000 /dev/nullb0
check_json "$T/sweep.json" "a sweep has the calls' times, and none for the driver" \
	'.points[0] | (.driver[] | equals(null)), .call.total.mean_ns > 0'
check_status "so has a run" 0 dperf-probe run --no-log --repeat 1 --scale 0.05 /dev/nullb0
check_match "which gives the cure" "${OUT//$'\n'/ }${ERR//$'\n'/ }" "jiffies.*Choose +another"
for command in "trace -d nullb0 --time 1ms" "sweep --detail full /dev/nullb0" \
	"watch --detail full nullb0"; do
	# shellcheck disable=SC2086
	check_status "$command is refused" 3 dperf-probe $command
	check_match "with the cure" "${ERR//$'\n'/ }" "${CURE// / +}"
done
check_status "check finds fault" 3 dperf-probe check /dev/nullb0

dperf-probe watch --json --interval 100ms nullb0 >"$T/lines" 2>/dev/null &
wait_for test -s "$T/lines"
must lab-reads -n 70 /dev/nullb0 >/dev/null
kill -TERM $!
must wait $!
tail -n 1 "$T/lines" >"$T/total.json"
check_json "$T/total.json" "watch counts all the same" '.disks[0].requests | equals(70)' \
	"and says what it lacks" '.warnings | any(.code == "coarse_clock")'

check_status "the test driver, which would spin for ever, is not loaded" 1 insmod /run/lab/knowncost.ko
finish
