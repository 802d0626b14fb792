# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 6.12-arm64
# The loop driver hands a request to a worker, which also finishes it.
source tests/lib/cases.sh

DEVICE_NS=2000000

# trace_loop NAME FILE [OPTION OF LOSETUP]
trace_loop()
{
	must losetup "${@:3}" /dev/loop0 "$2"
	probe_case "$1" trace -d loop0 -- lab-reads -f 100 -n 60 /dev/loop0
	must losetup -d /dev/loop0
	expect "counts agree" counts_agree \
		"the thread's work is in worker" 'stage("worker").p50_ns | positive' \
		"timed: little is unattributed" 'share("unattributed") | between(0; 0.05)' \
		"stages add up" '.request | stages_add_up'
}

load_dperf
must modprobe loop
must /run/busybox truncate -s 8M "$T/image"
trace_loop "on a file in memory" "$T/image"
expect "nothing is called the disk's" 'stage("device").sum_ns | equals(0)'

# The worker sleeps until the disk below interrupts. With direct I/O it leaves at once instead.
load_knowncost memory_backed=0 device_ns=$DEVICE_NS irq_ns=100000
queue_set /dev/knowncost0 read_ahead_kb 0
for direct in off on; do
	trace_loop "on a disk, direct I/O $direct" /dev/knowncost0 --direct-io=$direct
	expect "timed: the wait for that disk is device" "stage(\"device\").mean_ns | near($DEVICE_NS; 10)"
done
finish_cases
