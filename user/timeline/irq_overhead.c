// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/activity.h"

/* An excess of more than so many pairs of probes is the driver's doing, such as a stall. */
#define LIMIT_IN_PROBES 16
/* In a call of over so many such limits, the way into an interrupt hardly shows. */
#define SHORT_IN_LIMITS 4

static u64 requests_hash(const struct open_activity *act)
{
	u64 hash = 0;

	array_for_each(service, &act->served) {
		const struct request *record = &service->rq->record;

		hash = irq_overhead_hash(hash, record->disk << 8 | record->op);
		hash = irq_overhead_hash(hash, (u64)record->phys_segments << 32 | record->bytes);
	}
	return hash;
}

static s64 excess_limit(const struct timeline *tl)
{
	const struct dperf_cost *enter = &tl->setup->probe.costs[DPERF_EV_ENTER];
	const struct dperf_cost *leave = &tl->setup->probe.costs[DPERF_EV_EXIT];

	return LIMIT_IN_PROBES *
	       ((s64)enter->before_ns + enter->after_ns + leave->before_ns + leave->after_ns);
}

static u64 excess_median(const struct irq_excess *excess)
{
	size_t count = min_t(u64, excess->count, IRQ_OVERHEAD_SAMPLES);
	s64 sorted[IRQ_OVERHEAD_SAMPLES];

	/* For so few, sorting by insertion is much faster than qsort(). */
	for (size_t i = 0; i < count; i++) {
		size_t at = i;

		for (; at && sorted[at - 1] > excess->ns[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = excess->ns[i];
	}
	return count ? max_t(s64, sorted[(count - 1) / 2], 0) : 0;
}

u64 irq_overhead_of(struct timeline *tl, const struct open_activity *act)
{
	struct irq_overhead *known = &tl->irq_overhead;
	u64 requests = requests_hash(act);
	struct undisturbed_call *usual = &known->undisturbed[requests % IRQ_OVERHEAD_SLOTS];
	struct irq_excess *excess = &known->excess[act->interrupters % IRQ_OVERHEAD_SLOTS];
	s64 beyond = (s64)act->cpu_ns - (s64)usual->cpu_ns;

	/* A call that commits a batch, completes a request or leaves its CPU has no equal. */
	if (!act->served.count || act->commits || act->completions)
		return 0;
	array_for_each(slice, &act->slices)
		if (slice->switched_out)
			return 0;
	if (!act->interrupters) {
		*usual = (struct undisturbed_call) { requests, act->cpu_ns };
		return 0;
	}
	if (excess->interrupters != act->interrupters)
		*excess = (struct irq_excess) { .interrupters = act->interrupters };
	if (usual->requests == requests && llabs(beyond) < excess_limit(tl))
		excess->ns[excess->count++ % IRQ_OVERHEAD_SAMPLES] = beyond;
	if (!excess->count && (s64)act->cpu_ns < SHORT_IN_LIMITS * excess_limit(tl))
		tl->counts.irq_left_in += act->served.count;
	return min(excess_median(excess), act->cpu_ns);
}
