# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 5.10
# The hooks fire and the counts agree, however the test driver starts and finishes a request. The
# host judges each request's times, on the captures in tests/replay.
source tests/lib/cases.sh
source tests/replay/ways.sh

way()
{
	local before found raised

	load_knowncost memory_backed=0 depth=4 device_ns=400000 jitter_ns=400000 "${@:3}"
	queue_set /dev/knowncost0 scheduler none
	before=$(interrupts_of knowncost0)
	probe_case "$1" trace -d knowncost0 -- lab-reads -d 4 -n 40 ${2:+"$2"} /dev/knowncost0
	expect "all is counted" counts_agree "timed: the disk's time is seen" is_attributed
	found=$(knowncost_counter interrupts) raised=$found
	# A handler's thread may take the next interrupt's request too. The driver omits that one.
	! is_realtime || raised=$(($(interrupts_of knowncost0) - before))
	# An interrupt without a tracepoint leaves no sign if its softirq is raised already.
	[[ $1 == bare-interrupt ]] ||
		expect "interrupts are the driver's" "interrupts | between($found; $raised)"
}

load_dperf
for_each_way way
finish_cases
