# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 6.12-arm64
# One interrupt signals eight requests, and each then takes 400 µs to end. So the last waits 3 ms
# for work that it shares with the others, and an irq_poll pass leaves it over three times.
source tests/lib/cases.sh

load_dperf
for place in softirq tasklet irq_poll shared_worker thread; do
	load_knowncost memory_backed=0 depth=8 device_ns=5000000 coalesce_ns=4000000 \
		complete_in=$place complete_ns=400000
	queue_set /dev/knowncost0 scheduler none
	probe_case $place trace -d knowncost0 -- lab-reads -d 8 -n 32 /dev/knowncost0
	case_log
	expect "timed: each request's device time" '.log[] | matches_log' \
		"timed: the rest is the driver's" \
		'(.log[] | .took_ns - .device_ns) as $rest
		 | [stage("submit", "irq", "worker", "complete", "probe").mean_ns] | add
		 | between(1e6; infinite), near($rest; 2)' \
		"timed: each pays for its own part" 'own_cpu | near(400000; 2)' \
		"they share the interrupts" '.driver_saw.interrupts as $n | interrupts | equals($n)' \
		"all is counted, and little is unattributed" 'counts_agree, is_attributed'
done
finish_cases
