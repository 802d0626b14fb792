// SPDX-License-Identifier: GPL-2.0-only
#include "capture/cpu_kinds.h"
#include "timeline/cpu/function.h"
#include "timeline/cpu/layer.h"
#include "timeline/block/lost.h"
#include "timeline/call/copy.h"
#include "timeline/call/held.h"
#include "timeline/call/owner.h"
#include "timeline/call/program.h"
#include "timeline/call/thread.h"
#include "timeline/block/request.h"
#include "timeline/block/unfinished.h"
#include "timeline/trial.h"

#define SWEEP_PER_SERIAL 2
#define SWEEP_FREELY	256
#define SWEEP_IDLY	4096	/* so few are looked at now and then, even if nothing happens */
#define TIDY_NS		(2 * NSEC_PER_SEC)
/* Work that was asked for and never began was cancelled. */
#define ASKED_LIFE_NS	(30 * NSEC_PER_SEC)
/* Well over the second after which the module says a task's name again. */
#define TASK_LIFE_NS	(10 * NSEC_PER_SEC)

/* No more events will come, so nothing that waits for one may hold an ended request back. */
static void deliver_ended(struct timeline *tl)
{
	contexts_end_preempted(tl);
	deferrals_reset(tl);
}

/* Forgets all that is in flight, and adds its requests to @counter. */
static void abandon(struct timeline *tl, u64 *counter)
{
	calls_drop_stages(tl);
	inflight_abandon(tl, counter);
	tl->dropping = true;
	deferrals_reset(tl);
	contexts_drop(tl);
	tl->dropping = false;
	bios_drop(tl);
	stacks_drop(tl);
}

/* Most events need no look at gaps, pauses and calls. */
static void update_care(struct timeline *tl)
{
	tl->careful_until = tl->paused || tl->setup->calls || tl->has_workload ? UINT64_MAX :
										 tl->gap_end;
}

/*
 * Any request may have had an event on the CPU that lost some, and ids are
 * reused at once. So nothing is joined until that ring has room again.
 */
static void on_gap(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	tl->counts.gaps++;
	tl->after_gap = true;
	cpu->components.count = 0;
	tl->gap_end = max(tl->gap_end, event->gap_end);
	update_care(tl);
	recoveries_close(tl, false);
	abandon(tl, &tl->counts.unmatched);
}

/* After a pause, everything is as at the start but for what has been learnt. */
static void on_pause(struct timeline *tl, bool paused)
{
	tl->paused = paused;
	update_care(tl);
	if (!paused)
		return;
	deliver_ended(tl);
	recoveries_close(tl, true);
	lost_note_pause(tl);
	abandon(tl, &tl->counts.cut);
	inflight_free(tl);
	tl->block.cut_at_pause = tl->counts.cut;
	tl->after_gap = false;
}

static const struct {
	event_handler *handle;
	bool during_gap;
	bool names;		/* something, which is said only once a second */
	bool names_disk;
} module_events[DPERF_EV_LIMIT] = {
	[DPERF_EV_GAP]		= { on_gap, .during_gap = true },
	[DPERF_EV_TASK]		= { task_on_name, .during_gap = true, .names = true },
	[DPERF_EV_QUEUE]	= { bio_on_queue, .names_disk = true },
	[DPERF_EV_SPLIT]	= { bio_on_split },
	[DPERF_EV_GETRQ]	= { bio_on_getrq },
	[DPERF_EV_MEMBER]	= { bio_on_member },
	[DPERF_EV_ISSUE]	= { request_on_issue, .during_gap = true, .names_disk = true },
	[DPERF_EV_UNISSUED]	= { request_on_issue, .during_gap = true, .names_disk = true },
	[DPERF_EV_REQUEUE]	= { request_on_requeue, .during_gap = true },
	[DPERF_EV_COMPLETE]	= { request_on_complete, .during_gap = true },
	[DPERF_EV_DONE]		= { request_on_done },
	[DPERF_EV_STACK_QUEUE]	= { bio_on_stack_queue, .names_disk = true },
	[DPERF_EV_STACK_REMAP]	= { bio_on_remap, .names_disk = true },
	[DPERF_EV_STACK_END]	= { bio_on_end },
	[DPERF_EV_SUBMIT_ENTER]	= { submit_on_enter, .names_disk = true },
	[DPERF_EV_SUBMIT_EXIT]	= { submit_on_exit },
	[DPERF_EV_ENTER]	= { context_on_enter },
	[DPERF_EV_EXIT]		= { context_on_exit },
	[DPERF_EV_FREED]	= { context_on_freed },
	[DPERF_EV_RAISE]	= { deferral_on_raise },
	[DPERF_EV_WORK]		= { deferral_on_work },
	[DPERF_EV_SWITCH]	= { sched_on_switch },
	[DPERF_EV_SCHEDULE]	= { sched_on_schedule },
	[DPERF_EV_WAKE]		= { sched_on_wake },
	[DPERF_EV_ATA_COMMAND]	= { ata_on_mark },
	[DPERF_EV_ATA_SERVE]	= { ata_on_mark },
	[DPERF_EV_COPY_BEGIN]	= { ata_on_mark },
	[DPERF_EV_COPY_END]	= { ata_on_copy_end },
	[DPERF_EV_HANDLER]	= { handler_on_name, .during_gap = true, .names = true },
	[DPERF_EV_THROTTLE]	= { bio_on_throttle, .names_disk = true },
	[DPERF_EV_THROTTLE_END]	= { bio_on_throttle_end },
	[DPERF_EV_HOLD]		= { hold_on_wait },
	[DPERF_EV_INSERT]	= { hold_on_insert },
	[DPERF_EV_TIMEOUT]	= { recovery_on_timeout },
	[DPERF_EV_RESET]	= { recovery_on_reset, .names_disk = true },
	[DPERF_EV_POLL]		= { poll_on_return, .names_disk = true },
	[DPERF_EV_OLD_REQUEST]	= { request_on_old, .names_disk = true },
	[DPERF_EV_DMA]		= { transfer_on_mark },
	[DPERF_EV_PIO]		= { transfer_on_mark },
	[DPERF_EV_BOUNCE]	= { transfer_on_mark },
	[DPERF_EV_FUNCTION_ENTER]	= { function_on_call },
	[DPERF_EV_FUNCTION_TAIL]	= { function_on_call },
	[DPERF_EV_FUNCTION_ROUTINE]	= { function_on_call },
	[DPERF_EV_FUNCTION_EXIT]	= { function_on_call },
	[DPERF_EV_NAME]		= { owner_on_name, .during_gap = true, .names = true },
	[DPERF_EV_FILE]		= { owner_on_file, .during_gap = true, .names = true },
	[DPERF_EV_CGROUP]	= { owner_on_cgroup, .during_gap = true, .names = true },
	[DPERF_EV_DATA]		= { owner_on_data },
	[DPERF_EV_WRITEBACK]	= { copy_on_writeback, .during_gap = true },
	[DPERF_EV_PUNT]		= { copy_on_punt },
	[DPERF_EV_DIRTY]	= { owner_on_dirty, .during_gap = true },
	[DPERF_EV_CALL_ENTER]	= { program_on_call_enter },
	[DPERF_EV_CALL_EXIT]	= { program_on_call_exit },
	[DPERF_EV_ASYNC_END]	= { program_on_async_end },
	[DPERF_EV_DIRTY_PAUSE]	= { call_on_dirty_pause },
	[DPERF_EV_CALL_ANNOUNCE] = { program_on_announce },
	[DPERF_EV_ASYNC_ISSUE]	= { program_on_async_issue },
	[DPERF_EV_THREAD_START]	= { thread_on_start },
};

static int misplaced(const struct event *event)
{
	return error_set(-EBADMSG, "the capture is damaged: an event of type %u has no place in it",
			 event->type);
}

void probe_add(struct timeline *tl, struct cpu *cpu, s64 before_ns, s64 after_ns)
{
	cpu->probe += before_ns;
	cpu->probe_after += before_ns + after_ns;
	if (cpu->task->call)
		call_add_probe(tl, cpu->task, max(before_ns, 0L), max(after_ns, 0L));
}

static void ignore(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
}

static __attribute__((noinline)) int on_tool_event(struct timeline *tl, const struct event *event)
{
	if (event->type < DPERF_EV_LIMIT)
		return misplaced(event);
	if (!event_bytes[event->type])
		return 0;

	if (event->type == EV_SAMPLE) {
		function_on_sample(tl, event);
		return tl->err;
	}
	if (event->type == EV_PAUSE) {
		on_pause(tl, event->body->pair.a);
		return tl->err;
	}
	if (event->type == EV_SLICE) {
		trial_on_slice(tl, event);
		return tl->err;
	}
	if (event->type == EV_COUNTER) {
		if (event->arg >= tl->setup->environment.disks.count)
			return misplaced(event);
		lost_note_counter(tl, event->arg, event->body->pair.a, event->body->pair.b);
		return 0;
	}
	if (event->type == EV_WINDOW_OPEN || event->type == EV_WINDOW_CLOSE) {
		if (event->stream != STREAM_CONTROL || event->body->pair.a > tl->windows)
			return misplaced(event);
		tl->window = event->type == EV_WINDOW_OPEN && event->body->pair.a < tl->windows ?
			     event->body->pair.a : NO_WINDOW;
		tl->slice = (struct trial_slice) { .window = event->body->pair.a };
		if (event->type == EV_WINDOW_OPEN)
			workload_open_window(tl);
		return 0;
	}
	if (event->stream < STREAM_THREAD(0) || event->stream >= STREAM_THREAD(META_MAX_THREADS) ||
	    event->arg >= OP_COUNT)
		return misplaced(event);
	tl->has_workload = true;
	update_care(tl);
	if (!tl->paused)
		workload_on_event(tl, event->stream - STREAM_THREAD(0), event);
	return tl->err;
}

static __attribute__((noinline)) int handle_with_care(struct timeline *tl, struct cpu *cpu,
						      const struct event *event)
{
	const struct event_rule *rule = &tl->rules[event->type];

	if (tl->paused)
		trial_note_event(tl, cpu, event);
	if ((tl->now < tl->gap_end && !module_events[event->type].during_gap) ||
	    (tl->paused && !module_events[event->type].names))
		return 0;
	/* The event may change which task runs, and in what. */
	if (cpu->task->call)
		call_add_probe(tl, cpu->task, cpu->costs[event->type].before_ns, 0);
	rule->handle(tl, cpu, event);
	if (cpu->task->call)
		call_add_probe(tl, cpu->task, 0, cpu->costs[event->type].after_ns);
	return tl->err;
}

static int on_event(void *context, const struct event *event)
{
	struct timeline *tl = context;
	const struct event_rule *rule = &tl->rules[event->type];
	struct cpu *cpu;

	tl->now = event->time;
	if (unlikely(event->stream >= tl->nr_cpus || event->arg >= rule->args))
		return on_tool_event(tl, event);
	cpu = &tl->cpus[event->stream];
	cpu->probe = cpu->probe_after + cpu->costs[event->type].before_ns;
	cpu->probe_after = cpu->probe + cpu->costs[event->type].after_ns;
	if (unlikely(tl->now < tl->careful_until))
		return handle_with_care(tl, cpu, event);
	rule->handle(tl, cpu, event);
	return tl->err;
}

/* Looking at all that is in flight waits until as much has begun since, so it stays linear. */
static int on_reached(void *context, u64 time)
{
	struct timeline *tl = context;
	const struct block_state *block = &tl->block;

	tl->now = time;
	if (SWEEP_PER_SERIAL * (tl->serials - tl->swept_serials) + SWEEP_FREELY >=
	    block->bios.size + block->stacks.count + block->rqs.count + tl->tasks.count ||
	    (time - tl->tidied >= TIDY_NS && block->bios.count + block->stacks.count < SWEEP_IDLY)) {
		tl->swept_serials = tl->serials;
		bios_expire(tl);
		unfinished_advance_horizon(tl);
	}
	if (time - tl->tidied >= TIDY_NS) {
		tl->tidied = time;
		deferrals_expire(tl, time_since(ASKED_LIFE_NS, time));
		works_expire(tl, time_since(TIDY_NS, time));
		tasks_expire(tl, time_since(TASK_LIFE_NS, time));
	}
	deliver(tl, horizon, tl->horizon);
	return tl->err;
}

static void relate_disks(struct timeline *tl)
{
	const struct disk_set *disks = &tl->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const struct disk *disk = &disks->at[i];

		TAILQ_INIT(&tl->disks[i].flushing);
		tl->disks[i].makes_clones = !disk->bio_based && disk_has_members(disk);
		for (unsigned int j = 0; j < disks->count; j++) {
			if (i == j || !strcmp(disk->whole, disks->at[j].whole)) {
				disk_mask_set(&tl->disks[i].same_queue, j);
				tl->disks[i].has_partitions |= i != j || disk->partition;
			}
			if (disk_has_member(disk, j)) {
				disk_mask_set(&tl->disks[j].stacks, i);
				tl->disks[j].takes_clones |= !disk->bio_based;
			}
		}
	}
}

struct timeline *timeline_new(const struct setup *setup, const struct timeline_sink *sink)
{
	struct timeline *tl = calloc(1, sizeof(*tl));
	struct cpu *cpus = calloc(setup->probe.cpus + 1, sizeof(*cpus));
	struct task *idle = calloc(1, sizeof(*idle));

	if (!tl || !cpus || !idle) {
		free(tl);
		free(cpus);
		free(idle);
		error_nomem();
		return NULL;
	}
	tl->cpus = cpus;
	tl->idle = idle;
	tl->setup = setup;
	tl->sink = *sink;
	tl->full = setup->detail == DETAIL_FULL;
	tl->sees_freed = setup->probe.hooks & DPERF_HOOK_FREED;
	tl->block.least_hold_ns = hold_least_ns(setup);
	tl->nr_cpus = setup->probe.cpus;
	tl->window = NO_WINDOW;
	tl->windows = NO_WINDOW;
	TAILQ_INIT(&tl->block.stacked);
	TAILQ_INIT(&tl->call.open);
	TAILQ_INIT(&tl->block.all_rqs);
	TAILQ_INIT(&tl->block.with_drivers);
	strcpy(idle->process.comm, "idle");

	for (unsigned int i = 0; i < setup->probe.cpus; i++)
		tl->cpus[i] = (struct cpu) {
			.id = i, .task = tl->idle, .costs = probe_costs(&setup->probe, i)
		};
	for (unsigned int type = 0; type < DPERF_EV_LIMIT; type++)
		tl->rules[type] = (struct event_rule) {
			module_events[type].handle ?: ignore,
			module_events[type].names_disk ? setup->environment.disks.count : 256,
		};
	update_care(tl);
	relate_disks(tl);
	return tl;
}

static int on_event_with_layers(void *tl, const struct event *event)
{
	return layers_on_event(tl, event, on_event);
}

struct event_sink timeline_input(struct timeline *timeline)
{
	bool layers = timeline->setup->layers && timeline->sink.layers;

	return (struct event_sink) { layers ? on_event_with_layers : on_event, on_reached, timeline };
}

int timeline_unfinished(struct timeline *timeline, u64 age_ns, unfinished_fn *each, void *context)
{
	return unfinished_each(timeline, time_since(age_ns, timeline->now), each, context);
}

int timeline_finish(struct timeline *tl)
{
	deliver_ended(tl);
	tl->now = min(tl->now, tl->stopped ?: tl->now);
	tl->err = tl->err ?: unfinished_each(tl, tl->now, tl->sink.unfinished, tl->sink.context);
	recoveries_close(tl, true);
	threads_finish(tl);
	abandon(tl, &tl->counts.cut);
	return tl->err;
}

const struct timeline_counts *timeline_counts(struct timeline *timeline)
{
	lost_count(timeline);
	return &timeline->counts;
}

void timeline_free(struct timeline *tl)
{
	if (!tl)
		return;
	tl->sink = (struct timeline_sink) {};
	abandon(tl, &tl->counts.cut);
	layers_free(tl);
	deferrals_free(tl);
	inflight_free(tl);
	calls_free(tl);
	held_free(tl);
	owners_free(tl);
	contexts_free(tl);
	tasks_free(tl);
	table_free(&tl->block.bios);
	for (unsigned int i = 0; i < tl->nr_cpus; i++)
		array_free(&tl->cpus[i].members);
	for (unsigned int i = 0; i < tl->setup->environment.disks.count; i++)
		function_tree_free(&tl->disks[i].unassigned_functions);
	table_free(&tl->block.stacks);
	table_free_with_values(&tl->block.stack_buckets);
	table_free_with_values(&tl->works);
	table_free_with_values(&tl->call.punted);
	array_free(&tl->block.segments);
	free(tl->cpus);
	free(tl);
}

int timeline_replay(const struct capture *capture, const struct timeline_sink *sink,
		    struct timeline_counts *counts)
{
	struct timeline *tl = timeline_new(&capture->meta.setup, sink);
	struct event_sink input;
	int err;

	if (!tl)
		return -ENOMEM;
	input = timeline_input(tl);
	tl->windows = capture->meta.windows.count;
	err = capture_replay(capture, &input);
	/* Events trickle in while the probes are detached, but no request is seen to end. */
	if (tl->windows)
		tl->stopped = capture->meta.windows.at[tl->windows - 1].end_ns;
	err = err ?: timeline_finish(tl);
	if (counts)
		*counts = *timeline_counts(tl);
	timeline_free(tl);
	return err;
}
