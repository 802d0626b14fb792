# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: main
# ports: 5.10 6.12-arm64
source tests/lib/guest.sh

checks=()

# The driver's own account of a counter, in µs per request.
own()
{
	echo "$(knowncost_counter "$1") / $(knowncost_counter requests) / 1000"
}

# setting NAME READERS BYTES "SUBMIT IRQ WORKER COMPLETE DEVICE INTERRUPTS" PARAMETER=VALUE...
#
# Times are in µs. Besides its parameters, the driver pays for arming its timer, in the submit
# routine and in each handler but the last. Its counters say how much, when nothing traces it. "own"
# stands for their whole account, where it queues a work item or a tasklet.
setting()
{
	local at=".[$((${#checks[@]} / 4))]" submit irq worker complete device interrupts load

	read -r submit irq worker complete device interrupts <<<"$4"
	load="for reader in \$(/run/busybox seq $2); do
		/run/busybox dd if=/dev/knowncost0 of=/dev/null bs=$3 count=60 \
			skip=\$((reader * 100)) iflag=direct 2>/dev/null &
	      done; wait"
	load_knowncost memory_backed=0 "${@:5}"
	must /run/busybox sh -c "$load"
	if [[ $irq == own ]]; then
		irq=$(own irq_ns)
	elif ((interrupts > 1)); then
		irq="$irq + ($interrupts - 1) * ($(own submit_ns) - $submit)"
	fi
	submit=$(own submit_ns)
	knowncost_reset
	must probe_json "$T/run.json" trace -d knowncost0 -- /run/busybox sh -c "$load"
	# Requests that are under way together delay each other's interrupts.
	[[ $device != seen ]] || device=$(own device_ns)

	echo "$(<"$T/run.json")," >>"$T/all"
	checks+=(
		"$1: timed: stages and CPU time"
		"$at | known_costs($submit; $irq; $worker; $complete; $device; $(thread_cost))"
		"$1: requests and interrupts"
		"$at | (.request.total.count | equals(60 * $2)), (.driver.interrupts_per_request
			| near($interrupts; 0; 1e-9), near($(own interrupts) * 1000; 0; 1e-9))"
	)
}

load_dperf
echo [ >"$T/all"
usual=(submit_after_ns=50000 device_ns=200000 irq_ns=40000)
setting "usual" 1 4096 "50 40 0 0 200 1" "${usual[@]}"
setting "cheap" 1 4096 "3 2 0 0 30 1" submit_before_ns=1000 submit_after_ns=2000 \
	device_ns=30000 irq_ns=2000
setting "per page" 1 65536 "62 10 0 0 100 1" submit_before_ns=30000 page_ns=2000 \
	device_ns=100000 irq_ns=10000
setting "four interrupts" 1 4096 "20 400 0 0 100 4" submit_after_ns=20000 device_ns=100000 \
	irqs=4 irq_ns=100000
setting "five threads" 5 4096 "50 160 0 0 200 4" "${usual[@]}" irqs=4
setting "worker first" 1 4096 "own 40 70 0 200 1" "${usual[@]}" worker_ns=70000
setting "softirq" 1 4096 "50 40 0 30 200 1" "${usual[@]}" complete_in=softirq complete_ns=30000
setting "tasklet" 5 4096 "50 own 0 30 200 2" "${usual[@]}" complete_in=tasklet irqs=2 \
	complete_ns=30000
setting "worker last" 1 4096 "50 own 30 null 200 1" "${usual[@]}" complete_in=worker \
	complete_ns=30000
is_realtime ||
	setting "depth four" 5 4096 "50 40 0 0 seen 1" "${usual[@]}" depth=4 device_ns=1000000
echo "null]" >>"$T/all"
check_json "$T/all" "${checks[@]}" "usual: timed: the bare parameters are within 5%" \
	".[0].request.stages | (.submit.mean_ns | near(50000; 5)), (.device.mean_ns | near(200000; 5)),
		(.irq.mean_ns | near(40000; 5; $(thread_cost)))"
finish
