// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polled queues. The call that finds a request stands for its interrupt. The disk is known
 * to have had the request until the call before that, and the time between is unattributed.
 */
#include "timeline/cpu/function.h"

static void charge_empty_polls(struct timeline *tl, const struct cpu *cpu, u8 disk,
			       const struct dperf_ev_poll *poll)
{
	struct driver_cost *cost = &tl->disks[disk].unassigned_cost;
	u64 ns = min_t(u64, poll->empty_ns, UINT32_MAX);
	u64 probe_ns = min(ns, poll->empty * probe_between(cpu, DPERF_EV_POLL_ENTER, DPERF_EV_POLL));

	cost->probe_ns += probe_ns;
	cost->cpu_ns += ns - probe_ns;
	cost->poll_ns += ns - probe_ns;
	cost->own_ns[STAGE_POLL] += ns - probe_ns;
	functions_charge_unseen(tl, STAGE_POLL, &tl->disks[disk].unassigned_functions,
				ns - probe_ns);
}

void poll_forget(struct timeline *tl, struct task *task)
{
	if (task->poll.call)
		context_put(tl, task->poll.call);
	task->poll.call = NULL;
}

void poll_on_return(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_poll *poll = &event->body->poll;
	u64 *look = table_get_or_add(&tl->cpu.looks, event->arg << 16 | poll->queue, sizeof(*look));
	struct task *task = cpu->task;
	struct context *ctx;

	if (!ensure(tl, look))
		return;
	if (poll->empty) {
		charge_empty_polls(tl, cpu, event->arg, poll);
		*look = max(*look, time_since(poll->since_empty_ns, tl->now));
	}
	if (!poll->returns || !context_unwind(tl, cpu, DPERF_CONTEXT_POLL))
		return;

	ctx = cpu->top;
	ctx->disk = event->arg;
	poll_forget(tl, task);
	task->poll.last_look = min(*look, ctx->record.start);
	*look = tl->now;
	array_for_each(service, &ctx->served)
		inflight_in_disk(tl, service->rq, service->rq->handed_over, task->poll.last_look);
	/* What it found and has not finished, the block layer completes as a batch. */
	if (poll->found > ctx->finishes && !ctx->served_unknown) {
		task->poll.call = ctx;
		task->poll.unfinished = poll->found - ctx->finishes;
		ctx->refs++;
	}
	context_pop(tl, cpu);
}

void poll_note_finish(struct timeline *tl, struct task *task, struct inflight_rq *rq)
{
	struct service *service = task->poll.call ? context_serve(tl, task->poll.call, rq, 0) : NULL;

	if (!service)
		return;
	service->starts = true;
	inflight_in_disk(tl, rq, rq->handed_over, task->poll.last_look);
	inflight_wait(tl, rq, task->poll.call->record.end, tl->now, STAGE_COMPLETE);
	if (!--task->poll.unfinished)
		poll_forget(tl, task);
}
