# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 1800
# Many Arm boards' counter ticks every 52 ns, which is longer than most probes take.
source tests/lib/ktap.sh

# driver_ns HZ: the CPU time of a driver that is told to run 1,000 instructions.
driver_ns()
{
	scripts/lab --kernel 6.12-arm64 --clock icount --cold --insmod --results "$T" \
		--qemu -cpu --qemu "cortex-a72,cntfrq=$1" -- sh -ec '
		insmod /run/lab/knowncost.ko memory_backed=0 device_ns=20000 jitter_ns=20000 \
			submit_calls=1 submit_insns=500 irq_calls=1 irq_insns=500
		for i in 1 2 3; do
			dperf-probe trace --json -d knowncost0 -- lab-reads -n 1000 /dev/knowncost0 \
				2>/dev/null
		done' | jq '.driver.own_ns_per_request? // empty | round'
}

mapfile -t fine < <(driver_ns 1000000000)
mapfile -t coarse < <(driver_ns 19200000)
for i in 0 1 2; do
	check_near "at 19.2 MHz, capture $((i + 1))" "${coarse[i]-}" "${fine[i]-0}" 5
done
finish
