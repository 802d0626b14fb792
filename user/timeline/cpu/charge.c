// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a context means to the requests that it served. Each has waited through it,
 * from when it could be served until its own completion. The CPU time is divided
 * equally, and what the upper layers' callbacks took of it is kept apart.
 */
#include "timeline/cpu/function.h"
#include "timeline/cpu/handler.h"
#include "timeline/cpu/layer.h"

static const struct {
	enum stage stage;
	enum request_rank rank;
} owners[ACTIVITY_COUNT] = {
	[ACTIVITY_SUBMIT]	= { STAGE_SUBMIT, RANK_SUBMIT },
	[ACTIVITY_IRQ]		= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_TIMER]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IRQ_THREAD]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IPI]		= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_SOFTIRQ]	= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_WORKER]	= { STAGE_WORKER, RANK_WORKER },
	[ACTIVITY_POLL]		= { STAGE_POLL, RANK_IRQ },
};

void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq)
{
	struct context *ctx = cpu->top;

	ctx->last_call = rq->record.call;
	if (!rq->record.depth)
		return;
	ctx->completions++;
	ctx->last_request = rq->record.id;
	ctx->last_completion_ns = context_cpu_ns(tl, cpu);
	if (!ctx->in_callback)
		ctx->callback_since = ctx->last_completion_ns;
	ctx->in_callback = true;
	if (tl->setup->functions)
		functions_note_callback(tl, cpu, true);
}

/* A request that is issued, or called done, shows as well that the driver is back at work. */
void context_on_freed(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct context *ctx = cpu->top;

	if (!ctx || !ctx->in_callback || !tl->sees_freed)
		return;
	ctx->callbacks_ns += time_since(ctx->callback_since, context_cpu_ns(tl, cpu));
	ctx->in_callback = false;
	if (tl->setup->functions)
		functions_note_callback(tl, cpu, false);
}

/*
 * A callback whose end was not seen takes the rest of the context. Where the kernel
 * shows no ends at all, each of several is taken to need what the last one did.
 */
static u64 callbacks_ns(const struct timeline *tl, const struct context *ctx)
{
	u64 ns = ctx->in_callback ? time_since(ctx->callback_since, ctx->cpu_ns) : 0;

	if (ctx->completions > 1 && !tl->sees_freed)
		return min(ns, time_since(ctx->last_completion_ns, ctx->cpu_ns) * ctx->completions);
	return min(ctx->callbacks_ns + ns, ctx->cpu_ns);
}

/*
 * Up to when @slice counts as the driver's for a request that the disk may have by now.
 * The scheduler's part of it cannot be told from the driver's, so then none of it counts.
 */
static u64 sure_until(const struct context *ctx, const struct slice *slice,
		      const struct inflight_rq *rq)
{
	/* A thread that has not run since the request was left to it has not started the disk. */
	if (slice->unsure_start && slice->start >= rq->attempt_start &&
	    (slice == ctx->slices.at || slice[-1].end > rq->taken_over))
		return 0;
	if (!slice->unsure_end)
		return slice->end;
	return max(rq->attempt_start, ctx->scheduled <= slice->end ? ctx->scheduled : 0);
}

void context_overlay(struct timeline *tl, const struct context *ctx, const struct service *service)
{
	struct inflight_rq *rq = service->rq;
	u64 end = rq->state == RQ_ENDED ? rq->record.end : UINT64_MAX, until = end;

	if (ctx->record.kind == ACTIVITY_SUBMIT && rq->taken_over > ctx->record.start)
		until = min(until, rq->taken_over);
	for (const struct slice *slice = ctx->slices.at; slice < ctx->slices.at + ctx->slices.count &&
							 slice->start < until; slice++) {
		bool ends_here = end <= slice->end && slice->cpu == rq->record.end_cpu;
		u64 last = service->starts ? min(until, sure_until(ctx, slice, rq)) : until;
		struct segment segment = {
			.start = slice->start,
			.end = ends_here ? end : slice->end,
			.rank = owners[ctx->record.kind].rank,
			.stage = owners[ctx->record.kind].stage,
		};

		segment.probe_ns = min(time_since(slice->probe_start,
						  ends_here ? rq->end_probe : slice->probe_end),
				       segment.end - segment.start);
		if (unlikely(segment.start < service->from || segment.end > last))
			segment = segment_cut(segment, service->from, last);
		ensure(tl, stage_map_overlay(&rq->map, segment));
	}
}

/* Equal parts that add up: the first ones take the odd nanoseconds. */
static u64 part_of(u64 ns, size_t index, size_t parts)
{
	return likely(parts == 1) ? ns : ns / parts + (index < ns % parts);
}

static __always_inline void add_share(struct timeline *tl, struct context *ctx, size_t index,
				      size_t parts, struct driver_cost *cost,
				      struct function_tree *functions)
{
	enum stage stage = owners[ctx->record.kind].stage;
	u64 after_ns = ctx->completions ? part_of(callbacks_ns(tl, ctx), index, parts) : 0;
	u64 cpu_ns = part_of(ctx->cpu_ns, index, parts);
	double share = 1.0 / (s64)parts;

	cost->cpu_ns += cpu_ns;
	cost->own_ns[stage] += cpu_ns - after_ns;
	cost->after_completion_ns += after_ns;
	cost->probe_ns += part_of(ctx->probe_ns, index, parts);
	if (ctx->bounces)
		cost->bounces += ctx->bounces * share;
	if (stage == STAGE_IRQ)
		cost->irq_ns += cpu_ns;
	else if (stage == STAGE_POLL)
		cost->poll_ns += cpu_ns;
	else if (stage == STAGE_SUBMIT && !ctx->continues)
		cost->submits += share;
	if (context_is_interrupt(ctx))
		cost->interrupts += share;
	if (tl->setup->functions)
		functions_charge(tl, ctx, stage, functions, share);
}

static void charge_request(struct timeline *tl, struct context *ctx, size_t index, size_t parts)
{
	struct inflight_rq *rq = ctx->served.at[index].rq;
	struct request *record = &rq->record;

	context_overlay(tl, ctx, &ctx->served.at[index]);
	add_share(tl, ctx, index, parts, &record->cost, &rq->functions);
	/* A driver may copy into a bounce buffer of its own, and have the disk fetch that. */
	if (ctx->protocol > record->protocol && !record->copy_timed &&
	    op_moves_data(record->op) && record->bytes)
		record->protocol = ctx->protocol;
	if (ctx->copy_ns)
		record->cost.copy_ns += part_of(ctx->copy_ns, index, ctx->served.count);
	if (context_is_interrupt(ctx))
		rq->map.probes.ns[STAGE_DEVICE] +=
			tl->cpus[ctx->record.cpu].costs[DPERF_EV_ENTER].before_ns;
	if (rq->callers.waiting.count && record->end_cpu == ctx->record.cpu &&
	    record->end >= ctx->record.start && ctx->record.kind != ACTIVITY_SUBMIT)
		calls_add_tail(tl, &rq->callers, record->end, ctx->record.process.tid,
			       time_since(rq->end_probe, ctx->exit_probe));
	if (record->id)
		append(tl, &tl->cpu.served,
		       (struct served) { record->id, record->window, record->disk, record->op });
}

static void report_handler(struct timeline *tl, const struct context *ctx)
{
	const struct served *first = tl->cpu.served.count ? tl->cpu.served.at : NULL;
	struct handler_call call = {
		.irq = ctx->record.number,
		.name = *ctx->handler->name ? ctx->handler->name : NULL,
		.window = first ? first->window : tl->window,
		.disk = first ? first->disk : ctx->disk,
		.cpu = ctx->record.cpu,
		.thread = ctx->record.kind == ACTIVITY_IRQ_THREAD,
		.start = ctx->record.start,
		.cpu_ns = ctx->cpu_ns,
		.requests = ctx->record.kind == ACTIVITY_IRQ ? tl->cpu.served.count : 0,
		.delay_ns = ctx->asked ? time_since(ctx->asked, ctx->record.start) : UNKNOWN_NS,
	};

	if (call.disk != NO_DISK)
		deliver(tl, handler, &call);
}

void context_charge(struct timeline *tl, struct context *ctx)
{
	size_t parts = ctx->served.count + ctx->foreign;

	if (tl->layers)
		layers_charge(tl, ctx);
	/* A submit routine that refuses a request, or an interrupt that finds none, costs too. */
	if (!parts && ctx->disk != NO_DISK)
		add_share(tl, ctx, 0, 1, &tl->disks[ctx->disk].unassigned_cost,
			  &tl->disks[ctx->disk].unassigned_functions);
	else
		ctx->disk = NO_DISK;
	tl->cpu.served.count = 0;
	for (size_t i = 0; i < ctx->served.count; i++) {
		if (!ctx->served.at[i].rq->left_out)
			charge_request(tl, ctx, i, parts);
	}
	if (ctx->handler)
		report_handler(tl, ctx);
	if (!tl->cpu.served.count)
		return;
	ctx->record.cpu_ns = ctx->cpu_ns;
	ctx->record.served = tl->cpu.served.at;
	ctx->record.nr_served = tl->cpu.served.count;
	ctx->record.nr_others = parts - tl->cpu.served.count;
	deliver(tl, activity, &ctx->record);
}
