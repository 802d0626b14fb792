# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append threadirqs --disk nvme,virtio,ide
# The hard interrupt only wakes a thread, and no tracepoint shows what that does. The kernel's own
# trace shows when it ran. The scheduler's sum for the thread would not do: that includes the
# softirqs of any tick that came along.
# tags: parallel
source tests/lib/cases.sh

TRACING=/sys/kernel/tracing

# threads_of REGEX: the PIDs of those handlers' threads, with a bar between them.
threads_of()
{
	grep -lsE "^irq/[0-9]+-.*$1" /proc/[0-9]*/comm | cut -d/ -f3 | paste -sd'|'
}

# handler_ns REGEX: by the kernel's trace, the time in the handlers that match and in their
# threads, less that of whatever ran within those. The TSC counts nanoseconds here.
handler_ns()
{
	awk -v name="$1" -v pids="$(threads_of "$1")" '
		!match($0, / [0-9]+: /) { next }
		{ now = substr($0, RSTART, RLENGTH - 2) }
		in_handler || (in_thread && !nested) { sum += now - then }
		{ then = now }
		/ sched_switch: / { in_thread = $0 ~ " next_pid=(" pids ") " }
		/ irq_handler_/ { in_handler = $0 ~ " name=.*" name }
		in_thread { nested += /_entry: / - /_exit: / }
		END { printf "%.0f\n", sum }' $TRACING/trace
}

# trace_threaded TYPE REGEX
trace_threaded()
{
	local interrupts ran

	direct_reads "/dev/lab/$1" 100
	interrupts=$(interrupts_of "$2")
	: >$TRACING/trace
	write_to $TRACING/tracing_on 1
	probe_case "$1" trace -d "/dev/lab/$1" -- "${READS[@]}"
	write_to $TRACING/tracing_on 0
	ran=$(handler_ns "$2")
	check "$1: the handler is a thread" test "$(threads_of "$2")"
	check "$1: which has run" test "$ran" -gt 0
	expect "counts agree" counts_agree \
		"interrupts agree" "interrupts | equals($(($(interrupts_of "$2") - interrupts)))" \
		"timed: the thread's time is the driver's, and some of the probes'" \
		".driver | .irq_ns_per_request as \$irq | .probe_ns_per_request as \$probe
		 | $ran / 100 | between(\$irq; \$irq + \$probe)" \
		"requests wait for it in irq" 'stage("irq").p50_ns | positive' \
		"the disk's end is seen" is_attributed \
		"stages add up" '.request | stages_add_up'
}

load_dperf
write_to $TRACING/trace_clock x86-tsc
for event in sched/sched_switch {irq/irq_handler,irq/softirq,timer/hrtimer_expire}_{entry,exit}; do
	write_to $TRACING/events/"$event"/enable 1
done
trace_threaded nvme 'nvme.q'
trace_threaded virtio 'virtio.-req[.]'
trace_threaded ide ata_piix
finish_cases
