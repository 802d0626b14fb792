# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: between two sweeps, one function of the test driver becomes 500 instructions longer.

sweep=(dperf-probe sweep /dev/knowncost0 --sizes 4k --count 200 --functions=trace)

insmod /run/lab/knowncost.ko memory_backed=0 device_ns=100000 submit_calls=3 submit_insns=1000 \
	irq_calls=1 irq_insns=1000
"${sweep[@]}" -o /results/before.dperf >/dev/null
echo 1500 >/sys/module/knowncost/parameters/irq_insns
"${sweep[@]}" -o /results/after.dperf >/dev/null
