# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# Two disks of one driver pass through the same probes. The filter is in the kernel, so the other's
# requests and interrupts do not reach the capture.
source tests/lib/cases.sh

# trace_beside COUNT: ten reads of the traced disk, then that many of the other. Sets $BYTES.
trace_beside()
{
	local ours

	direct_reads /dev/knowncost0 10
	ours=${READS[*]}
	direct_reads /dev/knowncost1 "$1"
	probe_case "beside $1" trace -d knowncost0 -- sh -c "$ours && ${READS[*]}"
	expect "counts agree" 'counts_agree, (.requests | equals(10))' \
		"the other disk was read" "diskstats(\"knowncost1\").reads | equals($1)" \
		"its interrupts do not count" 'interrupts | equals(10)'
	BYTES=$(stat -c %s "$CAPTURE")
}

load_dperf
load_knowncost disks=2 device_ns=5000 memory_backed=0
# The clock leaps while a program is first read, and the capture would grow with that time.
must sh -c 'dd count=0 status=none'
# A CPU's first 128 interrupts are recorded whoever's they are, so both captures must get past those.
trace_beside 200
quiet=$BYTES
trace_beside 4200
# An event has 8 bytes or more. On PREEMPT_RT the timer thread's softirqs are recorded, once one of
# them has been preempted, and they come with time.
is_realtime && each=7 || each=1
check_near "the capture gains no event for each" "$BYTES" "$quiet" 0 $((4000 * each))
finish_cases
