// SPDX-License-Identifier: GPL-2.0-only
#include "capture/cpu_kinds.h"
#include "timeline/trial.h"

static u64 stamping_ns(const struct timeline *tl, unsigned int cpu, unsigned int type)
{
	const struct dperf_cost *cost = &probe_costs(&tl->setup->probe, cpu)[type];
	const struct dperf_cost *paused = &probe_paused_costs(&tl->setup->probe, cpu)[type];

	return time_since((u64)paused->before_ns + paused->after_ns,
			  (u64)cost->before_ns + cost->after_ns);
}

void trial_note_event(struct timeline *tl, const struct cpu *cpu, const struct event *event)
{
	tl->slice.stamping_ns += stamping_ns(tl, cpu->id, event->type);
	if (event->type == DPERF_EV_COPY_END)
		tl->slice.stamping_ns += (u16)event->body->pair.b *
					 stamping_ns(tl, cpu->id, DPERF_EV_COPY_SECTOR);
}

void trial_on_slice(struct timeline *tl, const struct event *event)
{
	const struct ev_slice *told = &event->body->slice;
	struct trial_slice *slice = &tl->slice;

	slice->stamped = event->arg;
	slice->transfers = told->transfers;
	slice->bytes = told->bytes;
	slice->cpu_ns = told->cpu_ns;
	slice->stamping_ns += told->drops * stamping_ns(tl, 0, DPERF_EV_DROP) +
			      told->renewals * stamping_ns(tl, 0, DPERF_EV_RENEW);
	deliver(tl, slice, slice);
	slice->stamping_ns = 0;
}
