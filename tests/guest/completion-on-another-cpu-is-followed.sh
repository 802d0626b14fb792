# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk ahci,virtio
# The reader runs on the CPU that does not get the interrupt. SCSI has a tracepoint where its driver
# finishes a request, and virtio_blk has none.
# tags: parallel every-kernel
# ports: 6.12-arm64
source tests/lib/cases.sh

# With CPUs in parallel, the other one can end a request while the handler still runs and owns it.
[[ $LAB_ACCEL == @(kvm|*multi) ]] && typical=max_ns || typical=p50_ns

block_softirqs()
{
	awk '$1 == "BLOCK:" { print $2 + $3 }' /proc/softirqs
}

# trace_across TYPE REGEX: the latter finds the disk's line in /proc/interrupts.
trace_across()
{
	local line irq_cpu home interrupts softirqs

	line=$(awk -v want="$2" '$0 ~ want { print $1 + 0; exit }' /proc/interrupts)
	irq_cpu=$(<"/proc/irq/$line/effective_affinity_list")
	home=$((1 - irq_cpu))
	queue_set "/dev/lab/$1" rq_affinity 2
	direct_reads "/dev/lab/$1" 50
	interrupts=$(interrupts_of "$2") softirqs=$(block_softirqs)
	probe_case "$1" trace -d "/dev/lab/$1" -- /run/busybox taskset -c "$home" "${READS[@]}"
	check_equal "$1: each request took a softirq" $(($(block_softirqs) - softirqs)) 50
	expect "counts agree" counts_agree \
		"an IPI is not one of the disk's interrupts" \
		"interrupts | equals($(($(interrupts_of "$2") - interrupts)))" \
		"the handler is in irq" 'stage("irq").p50_ns | positive' \
		"the way from it is in complete" 'stage("complete").'"$typical | positive" \
		"and costs CPU time" '.driver | .after_completion_ns_per_request | positive' \
		"the disk's end is seen" is_attributed
	# Where handlers are threads, the block layer sends no IPI.
	[[ $LAB_KERNEL != *-rt ]] || home=$irq_cpu
	check_equal "$1: requests end on CPU $home" "$(case_csv end_cpu | sort -u)" "$home"
}

load_dperf
unload virtio_blk
must modprobe virtio_blk num_request_queues=1
must lab-disks
trace_across ahci ahci
trace_across virtio '-req[.]'
finish_cases
