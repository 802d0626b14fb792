#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Usage, in a guest under the instruction clock: tests/bench/waiting.sh stack|hung COUNT...
#
# Leaves captures in which much is outstanding, as /results/KIND-COUNT.dperf.
#
#   stack   COUNT reads wait in dm-delay, all at once
#   hung    one read never ends, while COUNT others pass it

set -euo pipefail

PARAMETERS=/sys/module/knowncost/parameters

capture()
{
	dperf-probe trace --json --ring-size 256m -o "/results/$1.dperf" -d "$2" -- "${@:3}" \
		>/tmp/json 2>/tmp/log && grep -Eq '"lost_events": *0,' /tmp/json && return
	cat /tmp/log >&2
	return 1
}

# Submitting a read takes far less than the 50 µs that it is given here.
stack()
{
	modprobe null_blk irqmode=0
	modprobe dm-delay
	dmsetup create late --table "0 $(($1 * 16)) delay /dev/nullb0 0 $(($1 / 20))"
	capture "stack-$1" /dev/dm-0 lab-reads -d "$1" -n "$1" /dev/dm-0
	dmsetup remove late
}

hung()
{
	insmod /run/lab/knowncost.ko memory_backed=0 size_mb=$(($1 / 100 + 1)) depth=2 \
		device_ns=20000 on_timeout=wait
	echo 1 >$PARAMETERS/lose_at
	capture "hung-$1" knowncost0 sh -c "lab-reads -n 1 /dev/knowncost0 >/dev/null &
		sleep 0.1; lab-reads -n $1 /dev/knowncost0"
	echo reap >$PARAMETERS/on_timeout
	until rmmod knowncost 2>/dev/null; do
		sleep 5
	done
}

[[ ${LAB_KERNEL-} && ${1-} =~ ^(stack|hung)$ ]] || {
	echo "Usage, in a guest: $0 stack|hung COUNT..." >&2
	exit 2
}
for count in "${@:2}"; do
	"$1" "$count"
done
