# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The test driver in every way of finishing a request, at depths 32, 8 and 1, against its own log.
source tests/lib/cases.sh

# The driver takes 35 µs for a request, and the kernel some more. The device's delay grows with the
# depth, so that the CPU is idle for about a third of the time. The deepest load comes first, when
# dperf has yet to learn the disk's handlers. Each depth reads the zone of that number.
LOADS='parameters=/sys/module/knowncost/parameters
	for load in 32:200 8:200 1:100; do
		depth=${load%:*}
		echo $((depth * 50000)) >$parameters/device_ns
		echo $((depth * 50000)) >$parameters/jitter_ns
		lab-reads -d $depth -f $((depth * 4096)) -n ${load#*:} $0 /dev/knowncost0 || exit
	done >/dev/null'

# Where a handler's thread preempts the submit routine, the doorbell is unsure for so long that 99%
# are not near the log (docs/stages.md). All else holds there too.
handlers_preempt()
{
	is_realtime || [[ $LAB_KERNEL == latest && $(</proc/cmdline) == *threadirqs* ]]
}

handlers_preempt && AGREES='follows_log(0)' || AGREES=matches_log

# way NAME "OPTIONS OF LAB-READS" PARAMETER=VALUE...
way()
{
	local before timed

	[[ $1 =~ ${WAYS-} ]] || return 0
	load_knowncost memory_backed=0 size_mb=2048 depth=32 submit_after_ns=15000 irq_ns=10000 \
		complete_ns=10000 "${@:3}"
	queue_set /dev/knowncost0 scheduler none
	before=$(interrupts_of knowncost0)
	probe_case "$1" trace -d knowncost0 -- /run/busybox sh -c "$LOADS" "${2:---}"
	case_log
	case_add line "$(($(interrupts_of knowncost0) - before))"
	expect "timed: each request's device time" "[.log[${ZONES-}]] | pooled | $AGREES" \
		"all is counted" counts_agree
	# A poller that loses its CPU for long enough does not see when the device was done. On the
	# debug kernel the CPU is never idle, so interrupts are merged in ways that nobody can undo.
	[[ $2 == -p || $LAB_KERNEL == debug ]] && timed='timed: ' || timed=''
	expect "${timed}nothing is unattributed" is_all_attributed
	# A bare interrupt passes no line, and only the driver counts it.
	[[ $* == *bare_irq* ]] || expect "interrupts are the line's" '.line as $n | interrupts | equals($n)'
}

# Eight readers keep the CPU busy, so that most requests end while work for others is under way.
saturate()
{
	load_knowncost memory_backed=0 depth=8 submit_after_ns=50000 device_ns=200000 irq_ns=40000 \
		complete_in=softirq complete_ns=30000
	queue_set /dev/knowncost0 scheduler none
	probe_case "no idle time" trace -d knowncost0 -- lab-reads -t -d 8 -n 400 /dev/knowncost0
	case_log
	expect "timed: each request's device time" '.log[] | matches_log' \
		"timed: the driver's CPU time" 'own_cpu | near(120000; 5)' \
		"all is counted, and nothing is unattributed" 'counts_agree, is_all_attributed'
}

every_way()
{
	local place depth depths

	load_dperf
	for place in irq softirq tasklet irq_poll worker shared_worker thread; do
		way "ends in $place" "" complete_in=$place
	done
	way "threaded half" "" irq_thread=1
	way "coalesced" "" coalesce_ns=100000 complete_in=shared_worker
	# Its first sign is that it raises a softirq. While that is pending, a second gives none.
	# PREEMPT_RT runs what the test driver makes it of, an irq_work, in a thread.
	is_realtime || ZONES=\"1\" way "bare interrupt" "" bare_irq=1 complete_in=tasklet irq_ns=0
	way "worker starts" -t worker_ns=5000
	way "submit sleeps" -t sleeps=1
	way "worker sleeps" "" sleeps=1 worker_ns=5000
	way "thread sleeps" "" sleeps=1 worker_ns=5000 own_thread=1
	way "polled" -p poll_queues=1 poll_ns=500
	[[ ! saturate =~ ${WAYS-} ]] || saturate

	# A way has too few requests at one depth to tell 99% from 98%, so that is judged over all.
	handlers_preempt && depths=(1) || depths=(1 8 32)
	for depth in "${depths[@]}"; do
		EXPECTED+=("timed: 99% at depth $depth"
			   "[del(.[\"bare interrupt\"])[].log[\"$depth\"] | values] | pooled
			    | .near / .logged | between(0.99; 1)")
	done
	finish_cases
}
