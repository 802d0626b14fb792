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

/* How many there are of @key. */
static size_t samples_count(const struct irq_samples *samples, u64 key)
{
	return samples->key == key ? min_t(u64, samples->count, IRQ_OVERHEAD_SAMPLES) : 0;
}

static void samples_add(struct irq_samples *samples, u64 key, s64 ns)
{
	if (samples->key != key) {
		samples->key = key;
		samples->count = 0;
	}
	samples->ns[samples->count++ % IRQ_OVERHEAD_SAMPLES] = ns;
}

static s64 samples_median(const struct irq_samples *samples)
{
	size_t count = samples_count(samples, samples->key);
	s64 sorted[IRQ_OVERHEAD_SAMPLES];

	/* For so few, sorting by insertion is much faster than qsort(). */
	for (size_t i = 0; i < count; i++) {
		size_t at = i;

		for (; at && sorted[at - 1] > samples->ns[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = samples->ns[i];
	}
	return count ? sorted[(count - 1) / 2] : 0;
}

/* A lone call is no measure: it may be the first, which does more than the others. */
static const struct irq_samples *usual_calls(const struct irq_overhead *known, u64 requests)
{
	const struct irq_samples *usual = &known->undisturbed[requests % IRQ_OVERHEAD_SLOTS];
	const struct irq_samples *ahead = &known->ahead[requests % IRQ_OVERHEAD_SLOTS];

	if (samples_count(ahead, requests) > samples_count(usual, requests))
		usual = ahead;
	return samples_count(usual, requests) > 1 ? usual : NULL;
}

u64 irq_overhead_of(struct timeline *tl, const struct open_activity *act)
{
	struct irq_overhead *known = &tl->irq_overhead;
	const struct irq_samples *usual;
	struct irq_samples *excess;
	u64 requests;

	/* A call that commits a batch, completes a request or leaves its CPU has no equal. */
	if (!act->served.count || act->commits || act->completions)
		return 0;
	array_for_each(slice, &act->slices)
		if (slice->switched_out)
			return 0;
	requests = requests_hash(act);
	if (!act->interrupters) {
		samples_add(&known->undisturbed[requests % IRQ_OVERHEAD_SLOTS], requests, act->cpu_ns);
		return 0;
	}

	excess = &known->excess[act->interrupters % IRQ_OVERHEAD_SLOTS];
	usual = usual_calls(known, requests);
	if (usual) {
		s64 beyond = (s64)act->cpu_ns - samples_median(usual);

		if (llabs(beyond) < excess_limit(tl))
			samples_add(excess, act->interrupters, beyond);
	}
	if (samples_count(excess, act->interrupters))
		return min_t(u64, max_t(s64, samples_median(excess), 0), act->cpu_ns);
	if ((s64)act->cpu_ns < SHORT_IN_LIMITS * excess_limit(tl))
		tl->counts.irq_left_in += act->served.count;
	return 0;
}
