# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --cold --cpus 2
# tags: slow every-kernel
source tests/lib/cases.sh

CPU1=/sys/devices/system/cpu/cpu1/online
PARAMETERS=/sys/module/knowncost/parameters
COUNTED='.functions[] | select(.name == "kc_counted_submit")'

load_counted()
{
	load_knowncost memory_backed=0 device_ns=100000 submit_calls=1 submit_insns=100000
}

load_dperf

# The first 100 requests spend 100 us in the counted function, and the other 900 elsewhere.
for before in 0 1; do
	load_counted
	write_to $CPU1 $before
	probe_case "a CPU comes$( ((before)) && echo " back")" trace -d knowncost0 \
		--functions=sample -- /run/busybox sh -c "
		taskset 1 lab-reads -n 100 /dev/knowncost0; echo 0 >$CPU1; echo 1 >$CPU1
		echo 0 >$PARAMETERS/submit_calls; echo 100000 >$PARAMETERS/submit_after_ns
		usleep 50000; taskset 2 lab-reads -n 900 /dev/knowncost0"
	# Its share would vary, since the other CPU's turns lengthen the 900.
	expect "the function has 10 us a request, by its 100 samples" \
		"$COUNTED.self_ns_per_request | between(5000; 15000)"
done

for method in trace sample; do
	load_counted
	probe_case "a driver goes, $method" trace -d knowncost0 --functions=$method -- \
		/run/busybox sh -c "lab-reads -n 20 /dev/knowncost0; rmmod knowncost"
	expect "its functions keep their names" "$COUNTED.module | equals(\"knowncost\")" \
		"and none is blank" 'all(.functions[]; .name != "")'
done

load_knowncost size_mb=16
mount_fresh ext4 /dev/knowncost0 "$T/first"
must mkdir "$T/second"
probe_case "a remount" trace -d knowncost0 --calls --by file -- /run/busybox sh -c "
	echo 1 >$T/first/one; umount $T/first
	mount -t ext4 /dev/knowncost0 $T/second; echo 2 >$T/second/two; umount $T/second"
expect "each file is where it was written" \
	"[.groups[].key | tostring | match(\"$T/[a-z/]+\").string] | unique
	 | equals([\"$T/first/one\", \"$T/second/two\"])"

# Detaching the probes of --calls takes many times as long as this trace.
load_knowncost memory_backed=0 device_ns=1000000000
probe_case "a request in flight at the end" trace -d knowncost0 --calls -- /run/busybox sh -c "
	lab-reads -n 1 /dev/knowncost0 &>/dev/null &
	until grep -q 1 /sys/block/knowncost0/inflight; do usleep 1000; done"
expect "is no older than the trace" \
	'.elapsed_ns as $all | .unfinished | (length | equals(1)), (.[0].age_ns | between(0; $all))'
wait_for /run/busybox grep -qv 1 /sys/block/knowncost0/inflight
finish_cases
