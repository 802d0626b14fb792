# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# Each stall is shorter than the device's own delay, so the longest stage would be a wrong answer.
source tests/lib/guest.sh

STALL_US=3000

measure()
{
	must dperf-probe run --no-log --repeat 1 --records 4096x40 -o "$T/capture" /dev/knowncost0 \
		>/dev/null 2>"$T/errors"
	must probe_json "$T/$1.json" report --slowest 1 "$T/capture"
}

# A request counts as in flight before it is issued, so its reader must be asleep as well. Nothing
# here forks: on the debug kernel that takes longer than a request.
disk_is_at_work()
{
	local requests reads

	read -r requests </sys/block/knowncost0/counters/requests
	read -r reads _ </sys/block/knowncost0/inflight
	((requests >= 10 && reads == 1)) && [[ $(</proc/stat) == *"procs_blocked 1"* ]]
}

# As a real-time task: takes the only CPU from the middle of a request until well after its end.
hog()
{
	local start

	exec 3<>"$T/never"
	until disk_is_at_work; do
		read -rt 0.011 -u 3
	done
	start=${EPOCHREALTIME/./}
	while ((${EPOCHREALTIME/./} - start < 60000)); do :; done
}

load_dperf
load_knowncost submit_after_ns=50000 device_ns=10000000 irq_ns=40000

for place in submit device irq; do
	knowncost_set stall_in=$place stall_ns=${STALL_US}000 stall_at=20
	measure $place
	check_json "$T/$place.json" \
		"timed: a stall in $place is named" ".slowest[].cause | equals(\"$place\")" \
		"timed: with its length" ".slowest[0].stages.$place | .total_ns - .usual_ns |
				   near(${STALL_US}000; 2)" \
		"and the interrupt that served it" \
		'[.slowest[0].request.served_by[].kind] | index("irq") != null'
done
check_match "timed: the text names it too" "$(dperf-probe report --slowest 1 "$T/capture" 2>&1)" \
	"3.0. ms \(2.%\) in the driver's interrupt handler"

knowncost_reset
must mkfifo "$T/never"
hog &
# Below the threads of interrupt handlers, which would else wait for it too.
must chrt --fifo --pid 10 $!
measure wake
check_json "$T/wake.json" \
	"a busy CPU is named" '.slowest[].cause | equals("wake")' \
	"as is the task that had it" \
	"[.slowest[0].request.served_by[].interrupted.pid] | index($!) != null"
finish
