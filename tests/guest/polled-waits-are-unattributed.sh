# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk nvme
# No interrupt marks the end of a polled request, so nobody knows when the disk was done.
source tests/lib/cases.sh

trace_polled()
{
	probe_case "$1" trace -d "$2" -- fio --name=poll --filename="$2" --thread --direct=1 \
		--rw=read --size=200k --ioengine=io_uring --hipri --output=/dev/null
	expect "counts agree" 'counts_agree, ([.requests, .polled] | equals([50, 50]))' \
		"there is no interrupt" '[interrupts, stage("irq").max_ns] | equals([0, 0])' \
		"the wait is unattributed" 'stage("unattributed").p50_ns | positive' \
		"and not the disk's" 'stage("device").sum_ns | equals(0)' \
		"stages add up" '.request | stages_add_up'
}

load_dperf
unload nvme
must modprobe nvme poll_queues=1
must lab-disks
before=$(interrupts_of 'nvme.q[1-9]')
trace_polled nvme /dev/lab/nvme
check_equal "the kernel counts no interrupt either" "$(interrupts_of 'nvme.q[1-9]')" "$before"
load_null_blk poll_queues=1
trace_polled null_blk /dev/nullb0
finish_cases
