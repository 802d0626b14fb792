// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/collector.h"
#include "system/error.h"

/* A row's private part: where its last request went, and so where its next is likely to. */
struct row_links {
	struct group *leaf;
	struct latency_cell *cell;
	struct request_size *size;
};

static const struct tally no_tally;

struct tally *collector_part_tally(struct collector *c, size_t part)
{
	return map_get(&c->parts, part);
}

int collector_part(struct collector *c, size_t part, struct breakdown *breakdown, bool activities)
{
	const struct tally *tally = collector_part_tally(c, part);
	struct scope scope = c->scope;

	scope.has_activities = activities;
	return tally ? breakdown_make(breakdown, tally, scope) : -ENOMEM;
}

static inline size_t repeat_at(const struct collector *c, u32 window, u64 time)
{
	if (!c->slice_ns)
		return window;
	return min(time_since(c->windows[0].start, time) / c->slice_ns, c->result->repeats.count - 1);
}

/* Write-back and the journal work for the workload too. */
static bool is_workloads(const struct collector *c, const struct io *io)
{
	return c->result->has_workload && !io_is_stacked(io) &&
	       (io->kind != IO_REQUEST || (io->origin.kind != ORIGIN_PROCESS &&
		io->origin.kind != ORIGIN_CAPTURE && io->op != OP_PASSTHROUGH));
}

static void repeat_add(struct collector *c, const struct io *io, const struct tally *tally)
{
	struct repeat *repeat = &c->result->repeats.at[repeat_at(c, io->window, io->start)];
	struct window_tally *window = &c->windows[io->window];
	const struct request_counts *counts = &tally->counts;

	repeat->calls += tally_calls(tally);
	repeat->call_ns += tally->call.total.sum + tally->call.unstaged.sum;
	if (io->op == OP_READ && (io->kind == IO_BIO || is_workloads(c, io)))
		window->read_bytes += counts->bytes;
	if (io->kind != IO_REQUEST)
		return;
	repeat->requests += counts->requests;
	repeat->device_requests += counts->requests - tally->request.hide_device;
	repeat->bytes += counts->bytes;
	repeat->data_bytes += counts->data_bytes;
	repeat->segments += counts->segments;
	repeat->request_ns += tally->request.total.sum;
	for (int i = 0; i < REQUEST_STAGE_COUNT; i++)
		repeat->stage_ns[i] += tally->request.stages[i].sum;
	driver_cost_add(&repeat->cost, &tally->cost);
	if (c->result->has_workload && io->origin.kind == ORIGIN_PROCESS)
		c->result->foreign_requests += counts->requests;
	if (!is_workloads(c, io))
		return;
	repeat->own_driver_ns += driver_cost_own_ns(&tally->cost);
	window->bytes += counts->data_bytes;
	window->cpu_ns += tally->cost.cpu_ns;
	window->probe_cpu_ns += tally->cost.probe_ns;
	window->interrupts += tally->cost.interrupts;
}

/* The calls of our own workload name no system call, and count for no process. */
static int add_to_busiest(struct collector *c, const struct io *io, const struct tally *tally)
{
	if (grouping_takes(&c->wanted.groups.by, io) && busiest_add(&c->wanted, io, tally))
		return -ENOMEM;
	if (io->origin.owner.file && grouping_takes(&c->files.groups.by, io) &&
	    busiest_add(&c->files, io, tally))
		return -ENOMEM;
	if (!grouping_takes(&c->processes.groups.by, io) ||
	    (io->kind == IO_CALL && !io->origin.owner.call))
		return 0;
	return busiest_add(&c->processes, io, tally);
}

static int fold_row(void *context, const struct row *row)
{
	struct collector *c = context;
	const struct io *io = &row->io;

	if (add_to_busiest(c, io, &row->tally) || !groups_add_tally(&c->disk_ops, io, &row->tally))
		return -ENOMEM;
	if (io_is_stacked(io))
		return 0;
	if (!groups_add_tally(&c->leaves, io, &row->tally) ||
	    (io->kind == IO_CALL && io->origin.owner.call &&
	     !groups_add_tally(&c->syscalls, io, &row->tally)))
		return -ENOMEM;
	repeat_add(c, io, &row->tally);
	return c->ops->fold && is_workloads(c, io) ? c->ops->fold(c, row) : 0;
}

/* A call counts for its file's disk, or else for that of the last request that it waited for. */
static struct io with_disk(const struct collector *c, struct io io)
{
	if (io.last_request && !io.disk) {
		io.disk_index = io.call->last_disk;
		io.disk = &c->meta->setup.environment.disks.at[io.disk_index];
	}
	return io;
}

static inline struct row *add_row(struct collector *c, const struct io *io)
{
	return rows_add(&c->rows, io, repeat_at(c, io->window, io->start));
}

static int take_call(struct collector *c, const struct io *call)
{
	const struct io io = with_disk(c, *call);

	c->windows[io.window].staged_calls += io.staged;
	c->windows[io.window].call_cpu_ns += io.call->cpu_ns;
	return add_row(c, &io) ? 0 : -ENOMEM;
}

static inline int take_transfer(struct collector *c, const struct io *io)
{
	struct row *row = add_row(c, io);
	struct row_links *links;

	if (!row || io_is_stacked(io))
		return row ? 0 : -ENOMEM;
	links = (struct row_links *)row->private;
	if (!links->size || links->size->bytes != io->bytes) {
		links->size = map_get(&c->sizes, io->bytes);
		links->leaf = links->leaf ?: groups_add_tally(&c->leaves, io, &no_tally);
		if (!links->size || !links->leaf)
			return -ENOMEM;
		links->size->bytes = io->bytes;
	}
	links->size->requests += io_moves_data(io);

	/* On a disk with neither requests nor members, such as a RAM disk, bios count instead. */
	if (io->kind == IO_BIO)
		return window_cover_bio(&c->windows[io->window], io);
	return window_cover_request(&c->windows[io->window], io->request) ?:
	       latencies_add(&c->latencies, io, &links->cell) ?:
	       stall_finder_add(&c->stalls, io, &links->leaf->tally) ?:
	       c->result->profile.method ? profile_add(&c->result->profile, io->request) : 0;
}

static int take_io(void *context, const struct io *io)
{
	struct collector *c = context;

	for (struct io_consumer *other = c->consumer.next; other; other = other->next)
		if (other->take(other, io))
			return -ENOMEM;
	if (c->selection.count && io->window < c->meta->windows.count &&
	    seen_values_add(&c->seen, io))
		return -ENOMEM;
	if (!selection_has(&c->selection, io))
		return 0;
	return (io->kind == IO_CALL ? take_call(c, io) : take_transfer(c, io)) ?:
	       c->ops->take && is_workloads(c, io) ? c->ops->take(c, io) : 0;
}

/* The workload has all of the tool's threads but the first and the recorder. */
static bool is_in_workload(const struct activity *activity, const struct setup *setup)
{
	const struct process *process = &activity->process;

	return process->pid == setup->probe.pid && process->tid != process->pid &&
	       process->tid != setup->probe.recorder_tid;
}

static int take_served(struct collector *c, const struct activity *activity)
{
	for (size_t i = 0; i < activity->nr_served; i++) {
		struct io io = io_of_activity(activity, i, &c->meta->setup);

		if (!selection_has(&c->selection, &io))
			continue;
		if (is_in_workload(activity, &c->meta->setup))
			c->windows[io.window].inside_ns += activity_share_ns(activity);
		else
			c->windows[io.window].outside_ns += activity_share_ns(activity);
		if (activity->interrupts_task && !add_row(c, &io))
			return -ENOMEM;
	}
	return 0;
}

static int take_activity(void *context, const struct activity *activity)
{
	struct collector *c = context;

	return activity->interrupts_task || c->result->has_workload ? take_served(c, activity) : 0;
}

static int take_handler(void *context, const struct handler_call *call)
{
	struct collector *c = context;
	struct repeat *repeat;

	if (call->window >= c->meta->windows.count ||
	    !selection_overlaps(&c->selection, &c->meta->setup, call->disk, call->start,
				call->start))
		return 0;
	repeat = &c->result->repeats.at[repeat_at(c, call->window, call->start)];
	*(call->thread ? &repeat->irq_thread_ns : &repeat->hard_irq_ns) += call->cpu_ns;
	return handler_table_add(&c->handlers, call);
}

static int take_layers(void *context, const struct layer_time *time)
{
	struct collector *c = context;

	if (time->window >= c->meta->windows.count || filter_is_set(&c->result->filter))
		return 0;
	repeat_add_layers(&c->result->repeats.at[repeat_at(c, time->window, time->end)], time);
	return profile_add_layers(&c->result->profile, time);
}

static int take_incident(void *context, const struct incident *incident)
{
	struct collector *c = context;

	if (!selection_overlaps(&c->selection, &c->meta->setup, incident->disk, incident->start,
				incident->end))
		return 0;
	return incidents_add(&c->result->incidents, incident, STAGE_RECOVERY);
}

/* These come after all that has ended. */
static int take_unfinished(void *context, const struct unfinished *unfinished)
{
	struct collector *c = context;
	const struct setup *setup = &c->meta->setup;
	bool is_hung;
	int err;

	if (!selection_overlaps(&c->selection, setup, unfinished->disk, unfinished->start,
				unfinished->now))
		return 0;
	err = rows_fold(&c->rows) ?:
	      unfinished_add(&c->result->incidents, unfinished, &c->disk_ops, setup, &is_hung);
	if (err || !is_hung || unfinished->window >= c->meta->windows.count)
		return err;
	return window_cover_hung(&c->windows[unfinished->window], unfinished);
}

static int take_slice(void *context, const struct trial_slice *slice)
{
	struct collector *c = context;

	return slice->window < c->meta->windows.count ? trial_table_add(&c->trials, slice) : 0;
}

static int take_program(void *context, const struct program *program)
{
	struct collector *c = context;

	program_account_make(&c->result->program, program);
	return 0;
}

static int take_horizon(void *context, u64 time)
{
	struct collector *c = context;

	while (c->first_open < c->meta->windows.count &&
	       window_retire(&c->windows[c->first_open], time))
		c->first_open++;
	return 0;
}

static int collector_prepare(struct collector *c)
{
	const struct grouping *by = &c->result->filter.by;

	c->rows = (struct rows) { by, true, fold_row, c, sizeof(struct row_links) };
	c->leaves.by = (struct grouping) {
		4, { &dimensions[DIM_DISK], &dimensions[DIM_OP], &dimensions[DIM_SIZE],
		     &dimensions[DIM_EXACT_OP] }
	};
	c->disk_ops.by = BY_TWO(DIM_DISK, DIM_OP);
	c->syscalls.by = BY_ONE(DIM_SYSCALL);
	c->processes = (struct busiest) { { BY_ONE(DIM_PROCESS) }, PROCESSES_MAX, BUSIEST_MAX_COUNTED };
	c->files = (struct busiest) { { BY_ONE(DIM_FILE) }, FILES_MAX, BUSIEST_MAX_COUNTED };
	c->wanted = (struct busiest) { { *by }, GROUP_ROWS_MAX, BUSIEST_MAX_COUNTED };
	c->result->epoch = c->selection.epoch;
	c->trials.meta = c->meta;
	c->seen.filter = &c->result->filter;
	c->scope = (struct scope) { &c->meta->setup, c->selection.has_activities,
				    &c->result->disturbance };
	c->windows = calloc(c->meta->windows.count + 1, sizeof(*c->windows));
	if (!c->windows)
		return error_nomem();
	array_for_each(window, &c->meta->windows) {
		struct window_tally *tally = &c->windows[window - c->meta->windows.at];

		tally->start = max(window->start_ns, c->selection.from);
		tally->end = max(min(window->end_ns, c->selection.to), tally->start);
		tally->whole = (window->transfers || window->threads.count) &&
			       tally->start == window->start_ns && tally->end == window->end_ns;
		if (!array_add(&c->result->repeats))
			return -ENOMEM;
	}
	return c->ops->prepare ? c->ops->prepare(c) : 0;
}

static int take_again(void *context, const struct io *io)
{
	struct collector *c = context;
	const struct io placed = with_disk(c, *io);

	return selection_has(&c->selection, io) ? add_to_busiest(c, &placed, NULL) : 0;
}

/* Replays the capture for as long as a table has too many keys to be exact. */
static int busiest_finish(struct collector *c, const struct capture *capture,
			  typeof(timeline_replay) *replay)
{
	const struct timeline_sink sink = io_sink(&c->consumer);
	int err = rows_fold(&c->rows);

	c->consumer.take = take_again;
	while (!err) {
		err = busiest_end_replay(&c->processes) ?: busiest_end_replay(&c->wanted) ?:
		      busiest_end_replay(&c->files);
		if (c->processes.step == BUSIEST_DONE && c->wanted.step == BUSIEST_DONE &&
		    c->files.step == BUSIEST_DONE)
			break;
		err = err ?: replay(capture, &sink, NULL);
	}
	return err;
}

int collector_run(struct collector *c, const struct capture *capture, struct result *result,
		  typeof(timeline_replay) *replay)
{
	struct timeline_sink sink = io_sink(&c->consumer);
	int err;

	sink.activity = take_activity;
	sink.handler = take_handler;
	sink.layers = take_layers;
	sink.incident = take_incident;
	sink.unfinished = take_unfinished;
	sink.slice = take_slice;
	sink.horizon = take_horizon;
	sink.program = take_program;
	c->consumer.setup = &capture->meta.setup;
	c->consumer.take = take_io;
	c->meta = &capture->meta;
	c->result = result;
	err = selection_make(&c->selection, &result->filter, c->meta) ?: collector_prepare(c) ?:
	      replay(capture, &sink, &result->counts) ?: busiest_finish(c, capture, replay);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		window_retire(&c->windows[i], UINT64_MAX);
	return err ?: trial_table_finish(&c->trials, result) ?: tables_finish(c, result);
}

double collector_disk_read_bytes(const struct collector *c, size_t index)
{
	const struct window *window = &c->meta->windows.at[index];

	if (!window->read_bytes)
		return 0;
	if (window->disk_read_bytes >= 0)
		return fmin(window->disk_read_bytes, window->read_bytes);
	if (c->meta->setup.detail == DETAIL_NONE || filter_is_set(&c->result->filter))
		return NAN;
	return fmin(c->windows[index].read_bytes, window->read_bytes);
}

void collector_free(struct collector *c)
{
	rows_free(&c->rows);
	groups_free(&c->leaves);
	groups_free(&c->disk_ops);
	groups_free(&c->syscalls);
	busiest_free(&c->processes);
	busiest_free(&c->wanted);
	busiest_free(&c->files);
	array_for_each(part, &c->parts)
		tally_free(*part);
	map_free(&c->parts);
	map_free(&c->sizes);
	latencies_free(&c->latencies);
	array_free(&c->stalls.slowest);
	handler_table_free(&c->handlers);
	seen_values_free(&c->seen);
	trial_table_free(&c->trials);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			array_free(&c->windows[i].sizes[direction]);
	free(c->windows);
	array_free(&c->waiting);
}
