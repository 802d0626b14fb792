# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The test driver's habits, checked by its own log and by the kernel's counters. dperf is not loaded.
source tests/lib/guest.sh

DISK=/dev/knowncost0
LOG=/sys/kernel/debug/knowncost0

# reads [OPTION]...: sets $LATENCY_NS.
reads()
{
	knowncost_reset
	LATENCY_NS=$(must lab-reads "$@" $DISK) || exit
}

# logged CONDITION: how many of the log's requests meet it.
logged()
{
	awk -F, "NR > 1 { queue = \$2; attempts = \$3; device = \$4; recovery = \$5; n += $1 }
		 END { print n + 0 }" $LOG
}

# Sets $HOST_NS to the median of a request's time outside the device. A timer tick makes a request
# longer, and other work on the CPU can shorten the scheduler's path for the next few.
measure_host()
{
	local times

	reads -n 61
	mapfile -t times < <(awk -F, 'NR > 1 { print $10 - $7 - $4 }' $LOG | sort -n)
	HOST_NS=${times[${#times[@]} / 2]}
}

softirqs()
{
	awk -v name="$1:" '$1 == name { print $2 }' /proc/softirqs
}

# serves NAME READS-OPTIONS PARAMETER=VALUE...: all 40 requests end, and none before its time.
serves()
{
	load_knowncost memory_backed=0 depth=8 device_ns=200000 irq_ns=5000 complete_ns=20000 "${@:3}"
	# shellcheck disable=SC2086
	reads -n 40 $2
	check_equal "$1: all requests end" "$(logged 1)" 40
	check_equal "timed: $1: the device takes its time" "$(logged 'device >= 200000')" 40
}

before=$(softirqs IRQ_POLL)
serves irq_poll "-d 8" complete_in=irq_poll
check "irq_poll: in its softirq" test "$(softirqs IRQ_POLL)" -gt "$before"
serves "shared worker" "-d 8" complete_in=shared_worker
serves thread "-d 8" complete_in=thread worker_ns=1000 own_thread=1
serves "threaded half" "-d 8" irq_thread=1
serves "sleeping submit" "-d 8 -t" sleeps=1
serves "napping worker" "-d 8" sleeps=1 worker_ns=1000 nap_ns=30000
check_equal "napping worker: no interrupt" "$(interrupts_of knowncost0)" 0
serves "bare interrupt" "-d 8" bare_irq=1 complete_in=tasklet
check_equal "bare interrupt: the line sees none" "$(interrupts_of knowncost0)" 0
serves coalescing "-d 8" coalesce_ns=200000
check "coalescing: timed: fewer interrupts" test "$(interrupts_of knowncost0)" -lt 20
serves polling "-d 4 -p" poll_queues=1 poll_ns=2000
check_equal "polling: on its own queue, with no interrupt" \
	"$(logged 'queue == 1') $(knowncost_counter interrupts)" "40 0"
for shares in nothing line handler; do
	serves "stranger sharing $shares" "" stranger_every_ns=170000 stranger_shares=$shares
	check "stranger sharing $shares: it interrupts" \
		test "$(knowncost_counter stranger_interrupts)" -ge 40
done

serves "slow queue" "" read_queues=1 slow_queue=1 slow_ns=300000
must dd if=/dev/zero of=$DISK bs=4k count=10 oflag=direct status=none
check_equal "slow queue: each has its own requests and line" \
	"$(</sys/block/knowncost0/queue_counters/requests) $(interrupts_of knowncost0q0)" "10 40 10"
check_equal "slow queue: timed: it alone has the delay" \
	"$(logged '(device >= 500000) == (queue == 1)')" 50

# Of 20 reads the fifth is lost, and times out after 50 ms.
load_knowncost memory_backed=0 depth=4 device_ns=100000 reset_ms=200
queue_set $DISK io_timeout 50
for remedy in retry:2 reap:1 reset:2; do
	knowncost_set on_timeout=${remedy%:*} lose_at=5
	reads -n 20
	check_equal "${remedy%:*}: one request has to recover" \
		"$(logged "recovery >= 40000000 && attempts == ${remedy#*:}") $(logged 1)" "1 20"
	check_near "${remedy%:*}: timed: the reader has waited that long" \
		$((LATENCY_NS * 20)) "$(logged 'device + recovery')" 2
done
check_equal "reset: it is counted" "$(knowncost_counter resets)" 1
knowncost_set on_timeout=fail lose_at=5
check_status "fail: the reader gets an error" 1 lab-reads -n 20 $DISK

# Under this clock an instruction takes a nanosecond. A call adds a few to the function's own.
load_knowncost memory_backed=0 device_ns=100000 worker_ns=1000 complete_in=worker
for place in submit worker irq complete; do
	for insns in 200 20000; do
		knowncost_set ${place}_calls=0
		measure_host
		before=$HOST_NS
		knowncost_set ${place}_calls=10 ${place}_insns=$insns
		measure_host
		check_near "timed: a counted function of $insns instructions in $place" \
			$(((HOST_NS - before) / 10)) $insns 1 30
	done
	knowncost_set ${place}_calls=0
done
finish
