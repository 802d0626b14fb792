# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The ground truth itself, checked by the driver's own clock readings and by the kernel's counters.
source tests/lib/guest.sh

# The driver's clock runs on through a tick of the kernel. Over this many requests, one tick more or
# less moves a mean by a few nanoseconds.
REQUESTS=400

read_disk()
{
	knowncost_reset
	must /run/busybox dd if=/dev/knowncost0 of=/dev/null bs="${1-4096}" count=$REQUESTS \
		iflag=direct status=none
}

mean()
{
	echo $(($(knowncost_counter "$1") / REQUESTS))
}

# grows COUNTER BY PARAMETER=VALUE...: what the parameters add to the driver's fixed costs.
grows()
{
	local before

	read_disk 6144
	before=$(mean "$1")
	knowncost_set "${@:3}"
	read_disk 6144
	check_near "timed: ${*:3} adds $2 to $1" $(($(mean "$1") - before)) "$2" 0 400
}

load_knowncost size_mb=8 submit_before_ns=5000 device_ns=100000
grows submit_ns 20000 submit_before_ns=25000
grows submit_ns 30000 submit_after_ns=30000
grows submit_ns 3000 page_ns=2000
grows irq_ns 40000 irq_ns=40000
grows device_ns 100000 device_ns=200000
check_near "timed: the device's wait is its delay" "$(mean device_ns)" 200000 0 1500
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
check_equal "four interrupts a request" $(($(interrupts_of knowncost0) - interrupts)) \
	$((4 * REQUESTS))
check_equal "which the driver counts too" "$(knowncost_counter interrupts)" $((4 * REQUESTS))
check_equal "and one block softirq" $(($(awk '/BLOCK/ { print $2 }' /proc/softirqs) - softirqs)) \
	$REQUESTS

for place in submit device irq; do
	grows ${place}_ns 20000 stall_in=$place stall_ns=$((20000 * REQUESTS)) stall_at=7
done
finish
