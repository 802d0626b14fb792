# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The ground truth itself, checked by the driver's own clock readings and by the kernel's counters.
source tests/lib/guest.sh

REQUESTS=50
# A threaded handler has to be woken first.
[[ $LAB_KERNEL == *-rt ]] && DELIVERY_NS=6000 || DELIVERY_NS=1500

read_disk()
{
	knowncost_reset
	must dd if=/dev/knowncost0 of=/dev/null bs="${1-4096}" count=$REQUESTS iflag=direct status=none
}

mean()
{
	echo $(($(knowncost_counter "$1") / REQUESTS))
}

# least COUNTER [PARAMETER=VALUE]...: sets $least to the lowest of three means. The driver's clock
# runs on through a tick of the kernel, and on PREEMPT_RT through the threads that it wakes.
least()
{
	local now _

	least=''
	for _ in 1 2 3; do
		(($# == 1)) || knowncost_set "${@:2}"
		read_disk 6144
		now=$(mean "$1")
		((${least:-$now} < now)) || least=$now
	done
}

# grows COUNTER BY PARAMETER=VALUE...: what the parameters add to the driver's fixed costs.
grows()
{
	local before least

	least "$1"
	before=$least
	least "$1" "${@:3}"
	check_near "timed: ${*:3} adds $2 to $1" $((least - before)) "$2" 0 400
}

load_knowncost size_mb=8 submit_before_ns=5000 device_ns=100000
grows submit_ns 20000 submit_before_ns=25000
grows submit_ns 30000 submit_after_ns=30000
grows submit_ns 3000 page_ns=2000
grows irq_ns 40000 irq_ns=40000
grows device_ns 100000 device_ns=200000
check_near "timed: the device's wait is its delay" "$(mean device_ns)" 200000 0 "$DELIVERY_NS"
knowncost_set worker_ns=1000
grows worker_ns 15000 worker_ns=16000
for place in softirq tasklet worker; do
	knowncost_set complete_in=$place complete_ns=0
	grows complete_ns 9000 complete_ns=9000
done

softirqs=$(awk '/BLOCK/ { print $2 }' /proc/softirqs)
interrupts=$(interrupts_of knowncost0)
knowncost_set complete_in=softirq irqs=4
read_disk
check_equal "four interrupts a request" $(($(interrupts_of knowncost0) - interrupts)) 200
check_equal "which the driver counts too" "$(knowncost_counter interrupts)" 200
check_equal "and one block softirq" $(($(awk '/BLOCK/ { print $2 }' /proc/softirqs) - softirqs)) 50

for place in submit device irq; do
	grows ${place}_ns 20000 stall_in=$place stall_ns=1000000 stall_at=7
done
finish
