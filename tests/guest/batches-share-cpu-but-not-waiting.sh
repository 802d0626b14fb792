# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme:latency=5000000,virtio:latency=5000000
# tags: every-kernel
# fio submits 32 reads at once and waits for them all, so each submit call serves 32 requests.
# The disks are slow, or their requests could end before that call does.
source tests/lib/cases.sh

QUEUES='nvme.q[1-9]|-req[.]'

load_dperf
note_empty_interrupts
for type in nvme virtio; do
	queue_set /dev/lab/$type scheduler none
	queue_set /dev/lab/$type nomerges 2
	before=$(useful_interrupts_of "$QUEUES")
	probe_case $type trace -d /dev/lab/$type -- fio --name=batch --filename=/dev/lab/$type \
		--thread --direct=1 --rw=read --size=512k --ioengine=io_uring --iodepth=32 \
		--iodepth_batch_submit=32 --iodepth_batch_complete_min=32 --output=/dev/null
	interrupts=$(($(useful_interrupts_of "$QUEUES") - before))
	expect "counts agree" 'counts_agree, (.requests | equals(128))' \
		"interrupts agree" "interrupts | equals($interrupts)" \
		"timed: each request waits for the whole call, and pays for a 32nd" \
		'stage("submit").mean_ns / (.driver | .cpu_ns_per_request - .irq_ns_per_request)
		 | near(32; 10)' \
		"timed: it waits through an interrupt until its own completion, whatever its share" \
		'stage("irq").mean_ns / (.driver | .irq_ns_per_request / .interrupts_per_request)
		 | between(0.1; 32)'
done
finish_cases
