// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polled queues. The call that finds a request stands for its interrupt. That
 * holds only while somebody keeps looking: if nobody has been in the driver for a
 * while, the disk may have been done for any part of the time since the last look.
 */
#include "timeline/context.h"
#include "timeline/function.h"

#define ABSENCE_NS	(100 * NSEC_PER_USEC)
/* Where probes are slow, as under emulation, so is the loop around them. */
#define ABSENCE_PROBES	64
#define MAX_FOUND	1024

static u32 queue_key(u8 disk, u16 queue)
{
	return deferral_key(DEFERRAL_POLL, disk << 16 | queue);
}

static void charge_empty_polls(struct timeline *tl, u8 disk, const struct dperf_ev_poll *poll)
{
	struct driver_cost *cost = &tl->disks[disk].unassigned_cost;
	u64 ns = min_t(u64, poll->empty_ns, UINT32_MAX);
	u64 probe_ns = min(ns, poll->empty * probe_between(tl, DPERF_EV_POLL_ENTER, DPERF_EV_POLL));

	cost->probe_ns += probe_ns;
	cost->cpu_ns += ns - probe_ns;
	cost->poll_ns += ns - probe_ns;
	cost->own_ns[STAGE_POLL] += ns - probe_ns;
	functions_charge_unseen(tl, STAGE_POLL, &tl->disks[disk].unassigned_functions,
				ns - probe_ns);
}

/* The queue's deferral has slept since the last call that looked at it. */
void poll_on_return(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_poll *poll = &event->body->poll;
	struct deferral *queue = deferral_get(tl, DEFERRAL_POLL,
					      queue_key(event->arg, poll->queue));
	u64 patience = ABSENCE_NS +
		       ABSENCE_PROBES * probe_between(tl, DPERF_EV_POLL, DPERF_EV_POLL_ENTER);
	struct open_activity *act;

	if (!queue)
		return;
	if (poll->empty) {
		charge_empty_polls(tl, event->arg, poll);
		queue->slept = max(queue->slept, time_since(poll->since_empty_ns, tl->now));
	}
	if (!poll->returns || !context_unwind(tl, cpu, DPERF_CONTEXT_POLL))
		return;

	act = cpu->top;
	act->disk = event->arg;
	if (act->record.start > max(queue->slept, tl->disks[event->arg].last_submit) + patience)
		act->unexplained_since = queue->slept ?: 1;
	queue->slept = tl->now;
	/* What it found and has not finished, the block layer completes as a batch. */
	for (u32 i = act->finishes; i < min_t(u32, poll->found, MAX_FOUND) && !act->served_unknown;
	     i++)
		deferral_add_cause(tl, queue,
				   cause_new(tl, activity_find_first_look(tl, act), act, cpu->id));
	context_pop(tl, cpu);
}

void poll_note_finish(struct timeline *tl, struct inflight_rq *rq)
{
	struct deferral *queue = deferral_find(tl, queue_key(rq->event_disk, rq->record.queue));

	if (queue && match_in(tl, queue, rq))
		deferral_drop_last(tl, queue);
}
