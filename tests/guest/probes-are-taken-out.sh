# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 6.12-arm64
source tests/lib/guest.sh

calls()
{
	must probe_json "$T/$1.json" sweep --detail "$1" --sizes 4k --count 3000 --repeat 1 /dev/nullb0
}

load_dperf
load_null_blk irqmode=1
calls none
calls light
calls full

# timer NAME NANOSECONDS SCRIPT
timer()
{
	load_null_blk irqmode=2 completion_nsec="$2"
	must probe_json "$T/$1.json" trace -d nullb0 -- /run/busybox sh -c "$3"
}

reads="/run/busybox dd if=/dev/nullb0 of=/dev/null bs=4096 count=100 iflag=direct"
timer timer 500000 "$reads"
timer slow 3000000 "$reads"
# PIDs that are 32 apart fall into one set of the module's cache of names.
timer pair 3000000 "$reads & next=\$((\$! + 31)); while [ \$! -lt \$next ]; do : & done; $reads & wait"

echo "{\"none\": $(<"$T/none.json"), \"light\": $(<"$T/light.json"),
	\"full\": $(<"$T/full.json"), \"timer\": $(<"$T/timer.json"),
	\"slow\": $(<"$T/slow.json"), \"pair\": $(<"$T/pair.json")}" >"$T/all"

# net DETAIL STATISTIC
net()
{
	echo ".none.points[0].call.total.$2 as \$untraced | .$1.points[0].call
		| (.stages.probe.$2 | between(\$untraced * 0.03; \$untraced)),
		  (.total.$2 - .stages.probe.$2 | near(\$untraced; 3))"
}

# Light detail cannot see the recorder take the CPU from a few calls, so there the median counts.
check_json "$T/all" \
	"timed: a call in full detail, less its probes, is the untraced call" "$(net full mean_ns)" \
	"timed: and so is one in light detail" "$(net light p50_ns)" \
	"timed: a 500 µs timer is the device's time" '.timer.request.stages.device.mean_ns | near(500000; 2)' \
	"timed: a handler takes as long after an idle millisecond" \
	'.timer.request.stages.irq.min_ns as $quick | .slow.request.stages.irq.p50_ns | near($quick; 0; 25)' \
	"timed: two tasks that take turns cost no more than one" \
	'.slow.request.stages.block.p50_ns as $one | .pair.request.stages.block.p50_ns | near($one; 0; 25)'
finish
