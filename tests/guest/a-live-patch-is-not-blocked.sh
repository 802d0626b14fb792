# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12
# make: build/lab/6.12/livepatch.ko
# tags: alone
source tests/lib/cases.sh

is_wrapped()
{
	[[ $(</sys/kernel/tracing/enabled_functions) == *null_queue_rq*on_queue_rq* ]]
}

has_kretprobe()
{
	grep -q ' r  null_queue_rq+' /sys/kernel/debug/kprobes/list
}

is_patched()
{
	[[ $(</sys/kernel/livepatch/livepatch/transition) == 0 ]]
}

# patch_beside_watch WHEN COMMAND...: the patch comes as soon as the command succeeds.
patch_beside_watch()
{
	local watch

	rm -f "$T/lines"
	# At the lowest priority it gets no further while this script runs.
	chrt --idle 0 dperf-probe watch nullb0 --json --interval 0.2 >"$T/lines" 2>"$T/watch.err" &
	watch=$!
	until "${@:2}"; do /run/busybox usleep 1000; done
	check "$1: a live patch of a wrapped routine loads" /run/busybox insmod /run/lab/livepatch.ko
	wait_for is_patched
	wait_for has_kretprobe
	pass "$1: it hooks the routine again, with a kretprobe"
	must lab-reads -n 20 /dev/nullb0 >/dev/null
	check_equal "$1: the patch gets every request" "$(</sys/module/livepatch/parameters/requests)" 20
	must kill -INT $watch
	check "$1: it ends well" wait $watch
}

load_dperf
load_null_blk
patch_beside_watch "while watch attaches" is_wrapped
write_to /sys/kernel/livepatch/livepatch/enabled 0
wait_for rmmod livepatch 2>/dev/null
patch_beside_watch "while watch runs" test -s "$T/lines"

direct_reads /dev/nullb0 20
probe_case patched trace -d nullb0 -- "${READS[@]}"
expect "a new capture sees the patched routine" \
	'.request.stages.submit | (.count | equals(20)), (.mean_ns | between(1; 5000))' \
	"and misses no probe" '[.warnings[].code | select(test("probes"))] | equals([])'
check_equal "which it does not bypass" "$(</sys/module/livepatch/parameters/requests)" 40
finish_cases
