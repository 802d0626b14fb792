# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# A function's event can be the first sign of a timer, whose own events then have to go before it.
source tests/lib/cases.sh

load_dperf
load_null_blk irqmode=2 completion_nsec=20000000
probe_case "a timer" trace -d nullb0 --functions=trace -- lab-reads -n 5 /dev/nullb0
expect "each request has its interrupt" '.driver.interrupts_per_request | equals(1)'

# Under the debug kernel's checkers, tracing so many timers would leave no time for anything else.
[[ $LAB_KERNEL != debug ]] || finish_cases
load_null_blk irqmode=2 completion_nsec=20000
probe_case "a full ring" trace -d nullb0 --functions=trace --ring-size 4k -- \
	/run/busybox sh -c 'for round in $(seq 40); do lab-reads -n 5 /dev/nullb0; usleep 20000; done >/dev/null'
expect "it overflowed" '.capture.lost_events | positive' \
	"what was seen and what was lost is all" '.requests + .capture.lost_requests | equals(200)'
finish_cases
