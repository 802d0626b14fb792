# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk usb
# These drivers hand a request to a thread, which also finishes it.
source tests/lib/cases.sh

# trace_thread NAME DEVICE STAGE
trace_thread()
{
	direct_reads "$2" 40 bs=64k
	probe_case "$1" trace -d "$2" -- "${READS[@]}"
	expect "counts agree" counts_agree \
		"the thread's work is in $3" "stage(\"$3\").p50_ns | positive" \
		"nothing is called the disk's" 'stage("device").sum_ns | equals(0)' \
		"stages add up" '.request | stages_add_up'
}

has_size()
{
	(($(<"/sys/block/$1/size")))
}

load_dperf
trace_thread usb-storage /dev/lab/usb worker

must /run/busybox truncate -s 8M "$T/image"
must modprobe loop
must /run/busybox losetup /dev/loop0 "$T/image"
trace_thread loop /dev/loop0 worker
must /run/busybox losetup -d /dev/loop0

# Server and client are one program, joined by a Unix socket. The work item that receives the
# replies began before the capture, so no probe sees it start.
must modprobe nbd nbds_max=1 max_part=0
must qemu-nbd --format raw --socket "$T/socket" --connect /dev/nbd0 "$T/image"
wait_for has_size nbd0
trace_thread nbd /dev/nbd0 unattributed
finish_cases
