# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 5.10
source tests/lib/cases.sh

load_dperf
load_knowncost memory_backed=0 depth=4 poll_queues=1 poll_ns=5000 complete_ns=20000 \
	device_ns=300000
probe_case polled trace -d knowncost0 -- lab-reads -p -n 50 /dev/knowncost0
case_log
expect "timed: each request's device time" '.log[] | matches_log' \
	"all are polled" 'counts_agree, ([.polled, interrupts] | equals([50, 0]))' \
	"timed: poll is the call that finished it" 'stage("poll").mean_ns | near(25000; 2; 1500)' \
	"timed: the CPU time of empty polls counts too" \
	'(.driver_saw.polls / 50 * 5000 + 20000) as $known
	 | .driver.poll_ns_per_request | between(200000; infinite), near($known; 10)' \
	"timed: little is unattributed" is_attributed

# The other reader outlasts the poller, so that it does not take the CPU away in order to exit.
probe_case mixed trace -d knowncost0 -- /run/busybox sh -ec '
	lab-reads -n 150 -f 4096 /dev/knowncost0 &
	/run/busybox usleep 10000
	lab-reads -n 50 -p /dev/knowncost0; wait'
case_log
expect "timed: each request's device time" '.log[] | matches_log' \
	"those are polled" 'counts_agree, ([.polled, interrupts] | equals([50, 150]))' \
	"timed: the mean is of both kinds" \
	'([.log[] | .device_ns * .logged] | add / 200) as $mean
	 | stage("device").mean_ns | near($mean; 2)' \
	"timed: little is unattributed" is_attributed

# One in five of the calls that find a request is interrupted.
load_knowncost memory_backed=0 poll_queues=1 poll_ns=5000 complete_ns=20000 device_ns=100000 \
	jitter_ns=100000 stranger_every_ns=127000 stranger_ns=10000
probe_case "beside a stranger" trace -d knowncost0 -- lab-reads -p -n 100 /dev/knowncost0
case_log
expect "timed: each request's device time" '.log[] | matches_log' \
	"timed: its interrupts are not in poll" 'stage("poll").mean_ns | near(25000; 2; 1500)'
finish_cases
