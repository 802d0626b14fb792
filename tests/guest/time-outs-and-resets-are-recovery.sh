# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 5.10
source tests/lib/cases.sh

SCSI_DEBUG=/sys/bus/pseudo/drivers/scsi_debug

# trace_trouble NAME SCRIPT [HELD]: so many requests wait for a reset that did not cancel them.
trace_trouble()
{
	probe_case "$1" trace -d knowncost0 -- /run/busybox sh -c "$2"
	case_log
	expect "all is counted, and little is unattributed" 'counts_agree, is_attributed' \
		"timed: each request's device and recovery time" ".log[] | matches_log(${3-0})"
}

# expect_incident KIND DISK LENGTH: the only one but for stalls. LENGTH is a filter.
expect_incident()
{
	expect "it is one incident" "[.incidents[] | select(.kind != \"stall\") | [.kind, .disk]]
			| equals([[\"$1\", \"$2\"]])" \
		"timed: with its length" \
		"($3) as \$ns | .incidents[] | select(.kind == \"$1\").duration_ns | near(\$ns; 2)"
}

load_dperf
load_knowncost memory_backed=0 depth=4 device_ns=200000 irq_ns=5000 reset_ms=2000
queue_set /dev/knowncost0 scheduler none
queue_set /dev/knowncost0 io_timeout 1000
LONGEST='stage("recovery").max_ns'

for remedy in retry reap fail; do
	knowncost_set on_timeout=$remedy lose_at=20
	trace_trouble "time-out, $remedy" 'lab-reads -n 40 /dev/knowncost0; true'
	expect_incident timeout knowncost0 "$LONGEST"
	expect "one request had to recover" '.log[].recovered | equals(1)' \
		"timed: the disk's time leaves it out" '.raw_disk_ns | between(3e6; 9e6)'
done

knowncost_set on_timeout=retry lose_at=20
trace_trouble "time-out among others" 'lab-reads -d 4 -n 100 /dev/knowncost0'
expect_incident timeout knowncost0 "$LONGEST"

# The reset also cancels the slow requests that are under way by then.
knowncost_set on_timeout=reset lose_at=2 device_ns=90000000
trace_trouble "time-out and reset" 'lab-reads -d 4 -n 100 /dev/knowncost0'
expect "timed: several had to recover" '.log[].recovered | between(2; 4)' \
	"both are named" '[.incidents[].kind | select(. != "stall")] | sort
		| equals(["reset", "timeout"])'

# Four requests are cancelled, and four more wait for a tag meanwhile. The first sign is a requeue,
# so the RCU grace period before that, in which the driver stops its queue, is not seen.
knowncost_set device_ns=600000000
trace_trouble "reset" 'lab-reads -t -d 8 -n 8 /dev/knowncost0 &
	/run/busybox usleep 150000; echo 1 >/sys/block/knowncost0/reset_controller; wait' 4
expect_incident reset knowncost0 .driver_saw.reset_ns
# The second four wait for the first, which is 0.6 s and the time before the reset.
expect "four were cancelled" '.log[].recovered | equals(4)' \
	"timed: the block layer is not blamed for the wait" \
	'stage("block", "queue").max_ns | between(0; 1e9)'

# scsi_debug drops one command. The error handler aborts it, and it is tried again. From a delay
# of under 1 ms it would take off its own time in the submit routine.
load_scsi_debug ndelay=1000000
write_to "/sys/block/${DISK##*/}/device/timeout" 2
write_to $SCSI_DEBUG/opts 4
write_to $SCSI_DEBUG/every_nth 30
probe_case SCSI trace -d "$DISK" -- /run/busybox sh -c "exec lab-reads -n 40 $DISK >$T/latency"
write_to $SCSI_DEBUG/opts 0
lost="($(<"$T/latency") - 1e6) * 40"
expect_incident timeout "${DISK##*/}" "$lost"
expect "all is counted, and little is unattributed" 'counts_agree, is_attributed' \
	"timed: the reader's wait is recovery" "$LONGEST | near($lost; 1)" \
	"timed: and none of it the disk's" 'stage("device").max_ns | near(1e6; 2)'
finish_cases
