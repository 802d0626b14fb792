# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# for_each_way FUNCTION: calls FUNCTION NAME "OPTION OF LAB-READS" PARAMETER=VALUE... for each way
# in which the test driver can start and finish a request.

for_each_way()
{
	local place

	for place in irq softirq tasklet irq_poll worker shared_worker thread; do
		"$1" "ends-in-$place" "" complete_in=$place
	done
	"$1" threaded-half "" irq_thread=1
	"$1" coalesced "" coalesce_ns=$((100000 * ${SLOWER-1})) complete_in=shared_worker
	# PREEMPT_RT runs what the test driver makes this interrupt of, an irq_work, in a thread.
	is_realtime || "$1" bare-interrupt "" bare_irq=1 complete_in=tasklet
	"$1" worker-starts -t worker_ns=5000
	"$1" submit-sleeps -t sleeps=1
	"$1" worker-sleeps "" sleeps=1 worker_ns=5000
	"$1" thread-sleeps "" sleeps=1 worker_ns=5000 own_thread=1
	"$1" polled -p poll_queues=1 poll_ns=500
}
