# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 6.12-arm64
source tests/lib/guest.sh

load_dperf
load_knowncost memory_backed=0 device_ns=400000 irqs=4 irq_ns=100000

# The reader sleeps through every interrupt, so all of them strike the bystander.
while :; do :; done &
bystander=$!
must probe_json "$T/run.json" trace -d knowncost0 -- /run/busybox sh -c "
	echo 1 >/sys/block/knowncost0/counters/reset
	/run/busybox dd if=/dev/knowncost0 of=/dev/null bs=4096 count=100 iflag=direct"
kill "$bystander"

if ! is_realtime; then
	lost="near($(knowncost_counter irq_ns); 5)"
else
	note "handlers are threads here, and the kernel charges them their own time"
	lost="between(1; 400 * $(thread_cost))"
fi
check_json "$T/run.json" \
	"the bystander lost the most" ".interrupted[0].pid | equals($bystander)" \
	"timed: it lost the time of the handlers" ".interrupted[0].irq_ns | $lost"
finish
