# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --cpus 4 --disk nvme
# One CPU reads at a time, so costs are exact, and each reads a different number of blocks.
source tests/lib/cases.sh

COUNTS='[40, 50, 60, 70]'
# shellcheck disable=SC2016
PINNED='for cpu in 0 1 2 3; do taskset -c $cpu lab-reads -n $((40 + 10 * cpu)) "$0"; done >/dev/null'

# lines_json NAME: the counts of /proc/interrupts for the handlers whose name begins so.
lines_json()
{
	awk -v name="^$1" '$NF ~ name {
		printf "%s\"%s\": {\"irq\": %d, \"count\": %d}", n++ ? "," : "{", $NF, $1,
		       $2 + $3 + $4 + $5 } END { print "}" }' /proc/interrupts
}

# pinned_case NAME DEVICE HANDLERS
pinned_case()
{
	local before

	before=$(lines_json "$3")
	probe_case "$1" trace -d "$2" --by cpu,queue,irq -- bash -c "$PINNED" "$2"
	case_add lines "{\"before\": $before, \"after\": $(lines_json "$3")}"
	expect "requests by CPU are the workload's" "[.groups[].requests] | equals($COUNTS)" \
		"each CPU has a queue" '[.groups[].key.queue] | unique | length | equals(4)' \
		"each handler is as in /proc/interrupts" '.lines as {$before, $after} |
			(.handlers | length | equals(4)),
			(.handlers[] | .name as $name | [.irq, .duration.count] |
			 equals([$after[$name].irq, $after[$name].count - $before[$name].count]))' \
		"a request has its queue's line" \
		'([.groups[].key.irq] | sort) as $lines | [.handlers[].irq] | equals($lines)' \
		"and one segment, in a batch of one" \
		'[.segments_per_request, .requests_per_submit] | equals([1, 1])'
}

# The mean time in each queue's handler, by the driver's own account of an untraced run.
untraced_handler_ns()
{
	local ns counts queue json=''

	knowncost_reset
	must bash -c "$PINNED" /dev/knowncost0
	read -ra ns </sys/block/knowncost0/queue_counters/irq_ns
	read -ra counts </sys/block/knowncost0/queue_counters/interrupts
	for queue in 0 1 2 3; do
		json+="${json:+,}$((ns[queue] / counts[queue]))"
	done
	echo "[$json]"
}

load_dperf
COSTS=(queues=4 submit_after_ns=50000 device_ns=200000 irq_ns=40000)

load_knowncost "${COSTS[@]}"
pinned_case "equal queues" /dev/knowncost0 knowncost0q
expect "timed: none is named" '.outliers | equals([])'

knowncost_set slow_queue=2 slow_ns=100000 slow_in=device
pinned_case "a slow device" /dev/knowncost0 knowncost0q
expect "timed: the delay is on that queue alone" '.groups[] | .key.queue as $queue |
	.request.stages.device.p50_ns | near(if $queue == 2 then 300000 else 200000 end; 2; 1500)'
check_match "timed: the default report names it" \
	"$(dperf-probe report "$CAPTURE" 2>&1 | tr -s ' \n' ' ')" \
	"queue 2 of knowncost0 is slower than its peers: [^:]* spent in the device"
check_equal "--where picks it, and the CSV has it" \
	"$(dperf-probe report "$CAPTURE" --where queue=2 --format csv 2>/dev/null |
		cut -d, -f32 | uniq -c | xargs)" "1 queue 60 2"

for threaded in 0 1; do
	load_knowncost "${COSTS[@]}" irq_thread=$threaded slow_queue=1 slow_ns=100000 slow_in=irq
	own=$(untraced_handler_ns)
	pinned_case "a slow handler, irq_thread=$threaded" /dev/knowncost0 knowncost0q
	((threaded)) || is_realtime ||
		expect "timed: handler times are the driver's" "[[.handlers[].duration.mean_ns], $own] |
			transpose[] as [\$seen, \$own] | \$seen | near(\$own; 2; 1500)"
	expect "timed: it is named" \
		'.outliers[0] | [.dimension, .value, .stage] | equals(["queue", 1, "irq"])'
done
expect "timed: each thread's delay is known" '.handlers[] | .duration.count as $count |
	(.thread_delay.count | equals($count)), (.thread_delay.p50_ns | positive)'

pinned_case nvme /dev/lab/nvme 'nvme0q[1-9]'
finish_cases
