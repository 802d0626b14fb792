# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# kernels: 6.12 6.1 6.12-rt latest 6.12-clang
# ports: 6.12-clang
# timeout: 600
source tests/lib/cases.sh

TRACING=/sys/kernel/tracing

# plant SUBMIT_INSNS IRQ_INSNS WORKER_INSNS: three calls, two calls and one call for each request.
plant()
{
	PLANTED=("submit 3 $1" "irq 2 $2" "worker 1 $3")
	knowncost_set submit_insns="$1" irq_insns="$2" worker_insns="$3"
}

planted()
{
	echo ".functions[] | select(.name == \"kc_counted_$1\")"
}

expect_planted()
{
	local place calls insns each

	for each in "${PLANTED[@]}"; do
		read -r place calls insns <<<"$each"
		expect "$place: $calls calls, in the driver's module" \
			"$(planted "$place") | [.activity, .module, (.calls_per_request * 1e6 | round)]
			 | equals([\"$place\", \"knowncost\", $calls * 1e6])" \
			"timed: $place: $insns ns a call" \
			"$(planted "$place") | .self_ns_per_request / $calls | near($insns; 10; 40)"
	done
	expect "nothing is lost" '[.requests, .capture.lost_events] | equals([200, 0])' \
		"the stages are marked as disturbed" '.stages_disturbed' \
		"the wake-up is the upper layers'" \
		'any(.upper_function_tree[]; .name == "bio_endio") and all(.functions[]; .name != "bio_endio")'
}

traced_functions()
{
	wc -l <$TRACING/enabled_functions
}

load_dperf
load_knowncost memory_backed=0 device_ns=100000 submit_calls=3 irq_calls=2 worker_calls=1
reads=(-d knowncost0 -- lab-reads -n 200 /dev/knowncost0)
# The clock leaps while a program is first read, which would squeeze a capture's requests into one
# slice of time, and leave its stages without an interval.
must lab-reads -n 1 /dev/knowncost0 >/dev/null

plant 200 2000 20000
probe_case "short submit" trace --functions "${reads[@]}"
expect "without a PMU the default is to trace" '.function_method | equals("trace")'
expect_planted
first=$CAPTURE

# Somebody else traces the block layer meanwhile.
write_to $TRACING/set_ftrace_filter vfs_fsync_range
write_to $TRACING/current_tracer function
plant 20000 200 2000
probe_case "long submit" trace --functions=trace "${reads[@]}"
expect_planted
check_equal "another user's tracer is left as it was" \
	"$(<$TRACING/current_tracer) $(<$TRACING/set_ftrace_filter)" "function vfs_fsync_range"
write_to $TRACING/current_tracer nop
write_to $TRACING/set_ftrace_filter ''

must probe_json "$T/compare.json" compare "$first" "$CAPTURE"
check_json "$T/compare.json" \
	"timed: the largest changes come first" \
	'[.function_changes[:3][].name] | equals(["kc_counted_submit", "kc_counted_worker", "kc_counted_irq"])' \
	"timed: with their size" '.function_changes[0].delta_ns_per_request | near(3 * 19800; 1)' \
	"timed: the sentence names the top one" '.conclusion | test("kc_counted_submit") or error'

# A load that repeats exactly can fall into step with the sampling timer.
knowncost_set jitter_ns=100000
plant 2000 2000 20000
probe_case sampled trace --functions=sample -d knowncost0 -- lab-reads -n 6000 /dev/knowncost0
# The interval holds the truth 19 times in 20. Twice its width fails once in 10,000 runs.
expect "timed: a share is found within its interval" \
	"$(planted submit) | .self_ci95_ns as \$ci | .self_ns_per_request | near(6018; 0; 2 * \$ci)" \
	"timed: which is narrow enough to mean something" "$(planted submit) | .self_ci95_ns | between(1; 900)" \
	"timed: a function that turns interrupts on is not blamed" \
	'[.functions[] | select(.name | test("queue_work_on|unlock_irq")).self_ns_per_request] | add // 0 | between(0; 500)' \
	"calls are not counted" 'all(.functions[]; .calls_per_request == null)' \
	"the stages are not disturbed" '.stages_disturbed | not'
in_handler='[.functions[] | select(.activity == "irq").name]'
if is_realtime; then
	expect "a handler's thread is sampled" "$in_handler | any(. == \"kc_counted_irq\")"
else
	expect "a handler is said to be unseen" "$in_handler | equals([\"(no samples)\"])"
fi
must probe_json "$T/mixed.json" compare "$first" "$CAPTURE"
check_json "$T/mixed.json" "disturbed times are compared only with a warning" \
	'any(.warnings[]; .code == "disturbed") and .function_changes == null'

before=$(traced_functions)
dperf-probe trace --functions=trace -d knowncost0 -- sh -c "touch $T/up; sleep 600" >/dev/null 2>&1 &
wait_for test -e "$T/up"
kill -KILL $!
wait $! 2>/dev/null
check_equal "SIGKILL leaves no function traced" "$(traced_functions)" "$before"

# The newest kernels no longer let it be switched off.
if echo 0 2>/dev/null >/proc/sys/kernel/ftrace_enabled; then
	check_status "without ftrace it is refused" 3 dperf-probe trace --functions=trace "${reads[@]}"
	check_match "and the setting is named" "$ERR" ftrace_enabled
	write_to /proc/sys/kernel/ftrace_enabled 1
fi
finish_cases
