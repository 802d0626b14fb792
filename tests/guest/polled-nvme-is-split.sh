# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme:latency=10000000
# tags: every-kernel
# Under this clock the poller is never away, as it is whenever a busy host stops the guest's CPU.
source tests/lib/cases.sh

DISK=/dev/lab/nvme

load_dperf
unload nvme
must modprobe nvme poll_queues=1
must lab-disks
before=$(interrupts_of 'nvme.q[1-9]')
probe_case polled trace -d $DISK -- /run/busybox sh -c "exec lab-reads -p -n 40 $DISK >$T/latency"
check_equal "the kernel counts no interrupt" "$(interrupts_of 'nvme.q[1-9]')" "$before"
expect "nor does dperf" '[interrupts, stage("irq").max_ns] | equals([0, 0])' \
	"counts agree" 'counts_agree, ([.requests, .polled] | equals([40, 40]))' \
	"timed: the reader's wait is the disk's time" \
	"stage(\"device\").mean_ns | near($(<"$T/latency"); 10)" \
	"timed: little is unattributed" 'share("unattributed") | between(0; 0.05)' \
	"timed: polling has its stage and its CPU time" \
	'stage("poll").min_ns, .driver.poll_ns_per_request | positive'

probe_case mixed trace -d $DISK -- /run/busybox sh -ec \
	"lab-reads -n 20 -f 100 $DISK & lab-reads -p -n 20 $DISK; wait"
expect "counts agree" 'counts_agree, ([.requests, .polled, interrupts] | equals([40, 20, 20]))' \
	"both kinds have a device time" 'stage("device") | (.count | equals(40)), (.min_ns | positive)' \
	"timed: little is unattributed" 'share("unattributed") | between(0; 0.05)'

# null_blk does its work in the poll routine.
load_null_blk poll_queues=1
probe_case null_blk trace -d nullb0 -- lab-reads -p -n 50 /dev/nullb0
expect "counts agree" 'counts_agree, (.polled | equals(50))' \
	"timed: each ends in a poll" 'stage("poll").min_ns | positive' \
	"the first poll finds each, so none is seen in the disk" 'stage("device").sum_ns // 0 | equals(0)'
finish_cases
