# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12
# This kernel preempts a task as it calls wait_for_completion(), just after the doorbell. Beside a
# busy task it then stays off the CPU until its disk is long done, and nothing ever wakes it.
# The driver works for longer than a tick, so that its turn is over by then. No hand-over is seen
# before the interrupt, so the wait is nobody's.
source tests/lib/cases.sh

# beside_a_busy_task NAME DEPTH PARAMETER=VALUE...
beside_a_busy_task()
{
	load_knowncost memory_backed=0 depth="$2" sleeps=1 device_ns=200000 irq_ns=10000 "${@:3}"
	queue_set /dev/knowncost0 scheduler none
	probe_case "$1" trace -d knowncost0 -- nice -n "${NICE-0}" /run/busybox sh -c "
		lab-reads -t -n 1 /dev/knowncost0 >/dev/null
		while :; do :; done &
		lab-reads -t -d $2 -f 8 -n 8 /dev/knowncost0 >/dev/null
		kill \$!"
	case_log
	expect "timed: each request's device time" '.log[] | matches_log' \
		"timed: the wait for the CPU is unattributed" 'stage("unattributed").max_ns | between(1e6; 1e9)' \
		"a warning says so" 'warns("unattributed")' \
		"each has its interrupt" 'interrupts | equals(9)' \
		"all is counted" counts_agree
}

load_dperf
beside_a_busy_task "submit routine" 1 submit_after_ns=5000000
beside_a_busy_task "several submit routines" 4 submit_after_ns=5000000
# Its workqueue has a high priority.
NICE=-20 beside_a_busy_task "work item" 1 worker_ns=5000000
beside_a_busy_task "thread" 1 worker_ns=5000000 own_thread=1
finish_cases
