# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The part of the stress test about the hook on a driver's submit routine. dperf wraps the routine
# by way of ftrace, and falls back to a kretprobe if another tracer is there first or it may sleep.

TRACING=/sys/kernel/tracing
ROUTINES=(kc_queue_rq nvme_queue_rq)

# hook_is wrapper|kretprobe: by the kernel's own lists. ftrace marks with "I" a function whose calls
# are sent elsewhere. Of kretprobes, those that the test has set are in kprobe_events.
hook_is()
{
	local wrapped returns others

	wrapped=$(/run/busybox grep -cE '^kc_queue_rq .*\) +(R +)?I ' $TRACING/enabled_functions)
	returns=$(/run/busybox grep -c ' r  kc_queue_rq+' /sys/kernel/debug/kprobes/list)
	others=$(/run/busybox grep -c '^r.* kc_queue_rq' $TRACING/kprobe_events)
	case $1:$wrapped:$((returns - others)) in
	wrapper:1:0 | kretprobe:0:1) ;;
	*) note "wanted a $1; found $wrapped wrappers and $((returns - others)) kretprobes" && false ;;
	esac
}

graph_on()
{
	write_to $TRACING/set_ftrace_filter "${ROUTINES[*]}"
	write_to $TRACING/current_tracer function_graph
}

kprobes_on()
{
	local routine

	: >$TRACING/trace
	for routine in "${ROUTINES[@]}"; do
		printf '%s\n' "p:stress/in_$routine $routine" "r:stress/out_$routine $routine"
	done >$TRACING/kprobe_events
	write_to $TRACING/events/stress/enable 1
}

# Each of these succeeds if its tracer has seen the routine.
graph_off()
{
	/run/busybox grep -q kc_queue_rq $TRACING/trace || return
	write_to $TRACING/current_tracer nop
	: >$TRACING/set_ftrace_filter
}

kprobes_off()
{
	/run/busybox grep -q out_kc_queue_rq $TRACING/trace || return
	write_to $TRACING/events/stress/enable 0
	: >$TRACING/kprobe_events
}

let_requests_pass()
{
	wait_for load_is_past $(($(knowncost_counter requests) + 8))
}

# tracer_comes_first graph|kprobes: and it leaves in the middle of a capture.
tracer_comes_first()
{
	"$1_on" && $ROGUE cycle "${DISKS[round % 2]}" 1 &&
		while_watching eval "hook_is kretprobe && let_requests_pass && $1_off"
}

# tracer_comes_later graph|kprobes: and it outlasts the capture.
tracer_comes_later()
{
	while_watching eval "hook_is wrapper && $1_on && let_requests_pass" && "$1_off"
}

# The routine itself goes away under the hook, and another module may take its place.
unload_hooked_driver()
{
	load_null_blk
	watch_start /dev/nullb0
	dd if=/dev/nullb0 of=/dev/null bs=4096 count=8 iflag=direct status=none &&
		ends_with_its_disk /run/busybox rmmod null_blk
}

# The reader spends nearly all its time asleep inside the submit routine.
unload_under_a_sleeper()
{
	local reader

	dd if=/dev/knowncost0 of=/dev/null bs=4096 iflag=direct status=none &
	reader=$!
	watch_start /dev/knowncost0
	hook_is kretprobe && wait_for load_is_past "$(knowncost_counter requests)" &&
		kill -INT "$WATCH" && wait "$WATCH" && /run/busybox rmmod dperf || return
	wait_for load_is_past "$(knowncost_counter requests)"
	kill "$reader"
	wait "$reader" 2>/dev/null
	(($? == 128 + 15)) && load_dperf
}
