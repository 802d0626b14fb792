# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 6.12-arm64
# Another device interrupts several times during each request, and at times together with the disk.
# Its tasklet runs in the same softirq. It costs 20 µs in the handler and 20 µs there.
source tests/lib/cases.sh

# At first nothing says which handler is the disk's, nor that it has other work. Zone 1 is for that.
LOAD='lab-reads -n 5 -f 4096 /dev/knowncost0; lab-reads -n 100 /dev/knowncost0'

# trace_reads NAME PLACE [PARAMETER=VALUE]...
trace_reads()
{
	load_knowncost memory_backed=0 submit_after_ns=10000 device_ns=500000 jitter_ns=200000 \
		irq_ns=10000 "complete_in=$2" complete_ns=10000 "${@:3}"
	probe_case "$1, requests end in $2" trace -d knowncost0 -- /run/busybox sh -ec "$LOAD"
	case_log
}

# Where one call of a handler serves both devices, no event divides it. Few calls do.
median_cpu()
{
	case_csv driver_own_ns | sort -n | awk '{ ns[NR] = $1 } END { print ns[int(NR / 2)] }'
}

# On PREEMPT_RT a stranger that shares the line or the handler wakes the disk's own thread.
is_realtime && SHARES=(nothing) || SHARES=(nothing line handler)

load_dperf
for place in irq tasklet; do
	trace_reads "no stranger" $place
	alone=$(median_cpu)
	expect "timed: the driver's CPU time" "$alone | near(30000; 10; $(thread_cost))"

	for shares in "${SHARES[@]}"; do
		trace_reads "it shares $shares" $place stranger_every_ns=170000 stranger_ns=20000 \
			"stranger_shares=$shares"
		expect "the stranger was there" '.driver_saw.stranger_interrupts | between(300; infinite)' \
			"its interrupts do not count" '.log["0"].dperf.interrupts | equals(100)' \
			"timed: nor does its CPU time" "$(median_cpu) | near($alone; 5)" \
			"all is counted" counts_agree \
			"timed: each request's device time" '.log["0"] | matches_log' \
			"timed: little is unattributed" 'share("unattributed") | between(0; 0.1)'
	done
done
finish_cases
