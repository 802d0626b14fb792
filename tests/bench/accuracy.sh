#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# In a guest: what dperf, btt and time each say of the test driver, as a Markdown table. Each tool
# has a run to itself.
set -euo pipefail

reads=1000
load=(/run/busybox dd if=/dev/knowncost0 of=/dev/null bs=4096 "count=$reads" iflag=direct)
cd /tmp

# row NAME SUBMIT DEVICE IRQS IRQ: the costs are in µs.
row()
{
	local dperf btt system TIMEFORMAT=%3S

	insmod /run/lab/knowncost.ko memory_backed=0 "submit_after_ns=${2}000" "device_ns=${3}000" \
		"irqs=$4" "irq_ns=${5}000"
	dperf=$(dperf-probe trace --json -d knowncost0 -- "${load[@]}" 2>/dev/null |
		jq -r '.request.stages | map_values(.mean_ns / 1000)
		       | "\(.submit + .irq + .worker + .complete) \(.device)"')

	blktrace -d /dev/knowncost0 >/dev/null &
	until [[ -e knowncost0.blktrace.0 ]]; do sleep 0.1; done
	sleep 1
	"${load[@]}" 2>/dev/null
	kill -TERM $!
	wait $!
	blkparse -q -O -i knowncost0 -d bin >/dev/null
	btt=$(btt -i bin | awk '$1 == "D2C" && !seen++ { print $3 * 1e6 }')
	rm knowncost0.blktrace.*

	system=$({ time "${load[@]}" 2>/dev/null; } 2>&1)
	rmmod knowncost
	awk -v name="$1" -v reads="$reads" '{
		printf "| %s | %d | %.1f | %.0f | %d | %.1f | %.1f |\n", name, $1, $3, $6 * 1e6 / reads,
			$2, $4, $5
	}' <<<"$(($2 + $4 * $5)) $3 $dperf $btt $system"
}

echo "| the test driver | driver: known | dperf | \`time\` (system) | disk: known | dperf | btt (D2C) |"
echo "|---|--:|--:|--:|--:|--:|--:|"
row "3 in submit, 2 in one interrupt" 3 30 1 2
row "50 in submit, 40 in one interrupt" 50 200 1 40
row "20 in submit, 100 in each of four interrupts" 20 100 4 100
