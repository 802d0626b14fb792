# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append threadirqs --disk nvme,virtio,ide
# The hard interrupt only wakes a thread, and no tracepoint shows what that does. The scheduler's
# account of that thread includes most of the probes.
# tags: parallel
source tests/lib/cases.sh

# How long the threads that match have run, by the scheduler's account. The debug kernel keeps none.
thread_ns()
{
	local task ns sum=0

	for task in /proc/[0-9]*; do
		[[ -e $task/schedstat && $(<"$task/comm") =~ ^irq/[0-9]+-.*$1 ]] || continue
		read -r ns _ <"$task/schedstat"
		sum=$((sum + ns))
	done
	echo $sum
}

# trace_threaded TYPE REGEX
trace_threaded()
{
	local interrupts ran

	direct_reads "/dev/lab/$1" 100
	interrupts=$(interrupts_of "$2") ran=$(thread_ns "$2")
	probe_case "$1" trace -d "/dev/lab/$1" -- "${READS[@]}"
	ran=$(($(thread_ns "$2") - ran))
	check "$1: the handler is a thread" grep -qsE "^irq/[0-9]+-.*$2" /proc/[0-9]*/comm
	check "$1: timed: which has run" test $ran -gt 0
	expect "counts agree" counts_agree \
		"interrupts agree" "interrupts | equals($(($(interrupts_of "$2") - interrupts)))" \
		"timed: the thread's time is the driver's" \
		".driver | (.irq_ns_per_request + .probe_ns_per_request) * 100 | near($ran; 10)" \
		"requests wait for it in irq" 'stage("irq").p50_ns | positive' \
		"the disk's end is seen" 'stage("unattributed").max_ns | equals(0)' \
		"stages add up" '.request | stages_add_up'
}

load_dperf
trace_threaded nvme 'nvme.q'
trace_threaded virtio 'virtio.-req[.]'
trace_threaded ide ata_piix
finish_cases
