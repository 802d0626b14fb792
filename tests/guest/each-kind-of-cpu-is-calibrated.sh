# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --cpus 2
# kernels: 6.12
# tags: slow
# make: build/lab/6.12/dear/dperf.ko
# tests/dear makes the probes of one CPU twice as dear, as a slow core would. The driver stays as
# fast, so its figure should not move. The bare tool is used, since the lab's keeps to one CPU.
source tests/lib/guest.sh

CPU1=/sys/devices/system/cpu/cpu1
# Medians, since now and then the other CPU takes its turn in the middle of a request.
USUAL='.request.stages | .submit.p50_ns + .irq.p50_ns'

# trace NAME CPUS-OF-THE-TOOL CPU-OF-THE-READER
trace()
{
	must taskset -c "$2" /run/lab/bin/dperf-probe trace --json -d knowncost0 -- \
		taskset -c "$3" /run/busybox dd if=/dev/knowncost0 of=/dev/null bs=4096 count=200 \
		iflag=direct >"$T/$1.json" 2>/dev/null
	note "$1: $(jq "$USUAL" "$T/$1.json")"
}

unload dperf
must insmod build/lab/6.12/dear/dperf.ko slow_cpu=1 slow_ns=46
load_knowncost memory_backed=0 device_ns=10000
trace truth 0 0
trace wrong 0 1

# The CPUs are told apart by what sysfs says of them.
must mkdir -p "$T/cpu1"
echo 512 >"$T/cpu1/cpu_capacity"
must mount --bind "$T/cpu1" $CPU1
trace fast 0,1 0
trace slow 0,1 1
must umount $CPU1

# Where nothing tells the cores apart, as when a clock rate changes, a sweep's trials do.
write_to /sys/module/dperf/parameters/slow_cpu 0
write_to /sys/module/dperf/parameters/before_ns -46
write_to /sys/module/dperf/parameters/after_ns -46
must probe_json "$T/cheap.json" sweep --sizes 4k --count 2000 /dev/knowncost0
write_to /sys/module/dperf/parameters/slow_ns 0
write_to /sys/module/dperf/parameters/before_ns 0
write_to /sys/module/dperf/parameters/after_ns 0
must probe_json "$T/even.json" sweep --sizes 4k --count 2000 /dev/knowncost0
truth=$(jq .driver.own_ns_per_request "$T/even.json")
note "$truth, $(jq -c '.driver | [.own_ns_per_request, .own_range_ns]' "$T/cheap.json")"
check_json "$T/cheap.json" \
	"timed: probes that are cheaper than calibrated lower the figure" \
	".driver.own_ns_per_request < $truth * 0.9" \
	"timed: and the truth lies in its range" \
	".driver.own_range_ns as [\$low, \$high] | $truth | between(\$low; \$high)"

echo "[$(<"$T/truth.json"), $(<"$T/wrong.json"), $(<"$T/fast.json"), $(<"$T/slow.json")]" >"$T/all"
OWN="map($USUAL) as [\$truth, \$wrong, \$fast, \$slow]"
check_json "$T/all" \
	"timed: the other core's calibration would be far off" "$OWN | \$wrong > \$truth * 1.15" \
	"timed: each core has its own" "$OWN | \$fast, \$slow | near(\$truth; 3)"
finish
