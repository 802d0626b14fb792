// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/collector.h"
#include "system/error.h"

#define SIZES_COUNTED	4096

int collector_add_to_part(struct collector *c, size_t part, const struct io *io)
{
	struct group *group = groups_get(&c->parts, &KEY(part, NULL));

	return group ? tally_add(&group->tally, io) : -ENOMEM;
}

int collector_part(struct collector *c, size_t part, struct breakdown *breakdown, bool activities)
{
	struct group *group = groups_get(&c->parts, &KEY(part, NULL));

	return group ? breakdown_make(breakdown, &group->tally,
				      (struct scope) { c->scope.setup, activities }) : -ENOMEM;
}

static struct repeat *repeat_of(struct collector *c, const struct io *io)
{
	size_t slice = c->slice_ns ? time_since(c->windows[0].start, io->start) / c->slice_ns : 0;

	return &c->result->repeats.at[c->slice_ns ? min(slice, c->result->repeats.count - 1) :
						    io->window];
}

/* Whatever is selected goes to one of the standing tables, and to the user's. */
static struct group *add_to(struct collector *c, struct groups *table, const struct io *io)
{
	if (grouping_takes(&c->wanted.by, io) && !groups_add(&c->wanted, io))
		return NULL;
	return groups_add(table, io);
}

static int take_request(struct collector *c, const struct io *io)
{
	const struct group *leaf = add_to(c, &c->leaves, io);
	const struct request *request = io->request;
	struct window_tally *window = &c->windows[io->window];
	struct repeat *repeat = repeat_of(c, io);
	int err = !leaf ? -ENOMEM :
		  window_cover_request(window, request) ?: latencies_add(&c->latencies, io) ?:
		  stall_finder_add(&c->stalls, io, &leaf->tally) ?:
		  profile_add(&c->result->profile, request);

	repeat->requests++;
	repeat->device_requests += !io_hides_device(io);
	repeat->bytes += io->bytes;
	repeat->data_bytes += io_data_bytes(io);
	if (request->phys_segments != UNKNOWN && io_data_bytes(io))
		repeat->segments += request->phys_segments;
	repeat->request_ns += io_ns(io);
	for (int i = 0; i < REQUEST_STAGE_COUNT; i++)
		repeat->stage_ns[i] += io->stage_ns[i];
	driver_cost_add(&repeat->cost, &request->cost);
	if (err || !c->ops->take)
		return err;

	/* Write-back and the journal work for the workload too. */
	c->result->foreign_requests += io->origin.kind == ORIGIN_PROCESS;
	if (io->origin.kind == ORIGIN_PROCESS || io->origin.kind == ORIGIN_CAPTURE ||
	    io->op == OP_PASSTHROUGH)
		return 0;
	repeat->own_driver_ns += driver_cost_own_ns(&request->cost);
	window->bytes += io_data_bytes(io);
	window->cpu_ns += request->cost.cpu_ns;
	window->probe_cpu_ns += request->cost.probe_ns;
	window->interrupts += request->cost.interrupts;
	window->read_bytes += io->op == OP_READ ? io->bytes : 0;
	return c->ops->take(c, io);
}

static int take_leaf(struct collector *c, const struct io *io)
{
	if (!add_to(c, &c->leaves, io))
		return -ENOMEM;
	return c->ops->take ? c->ops->take(c, io) : 0;
}

/* It counts for its file's disk, or else for that of the last request that it waited for. */
static int take_call(struct collector *c, struct io io)
{
	struct repeat *repeat = repeat_of(c, &io);

	if (io.last_request && !io.disk) {
		io.disk_index = c->recent_disks[io.last_request % RECENT_REQUESTS];
		io.disk = &c->meta->setup.environment.disks.at[io.disk_index];
	}
	repeat->calls++;
	repeat->call_ns += io_ns(&io);
	if (io.staged) {
		c->windows[io.window].staged_calls++;
		c->windows[io.window].call_cpu_ns += io.call->cpu_ns;
	}
	if (io.origin.owner.call && (!groups_add(&c->processes, &io) || !groups_add(&c->syscalls, &io)))
		return -ENOMEM;
	return take_leaf(c, &io);
}

static int count_size(struct collector *c, const struct io *io)
{
	struct group *group = groups_get(&c->sizes, &KEY(io->bytes, NULL));

	if (!group)
		return -ENOMEM;
	group->tally.counts.requests++;
	return 0;
}

static int take_io(void *context, const struct io *io)
{
	struct collector *c = context;
	struct window_tally *window;

	for (struct io_consumer *other = c->consumer.next; other; other = other->next)
		if (other->take(other, io))
			return -ENOMEM;
	if (io->kind == IO_REQUEST)
		c->recent_disks[io->id % RECENT_REQUESTS] = io->disk_index;
	if (io->window < c->meta->windows.count && census_add(&c->census, io))
		return -ENOMEM;
	if (!selection_has(&c->selection, io))
		return 0;
	if (io->kind == IO_CALL)
		return take_call(c, *io);
	if (io_is_stacked(io))
		return add_to(c, &c->stacks, io) ? 0 : -ENOMEM;
	if (!groups_add(&c->processes, io) || (io_moves_data(io) && count_size(c, io)))
		return -ENOMEM;
	if (io->kind == IO_REQUEST)
		return take_request(c, io);

	/* On a disk with neither requests nor members, such as a RAM disk, bios count instead. */
	window = &c->windows[io->window];
	window->read_bytes += io->op == OP_READ ? io->bytes : 0;
	return window_cover_bio(window, io) ?: take_leaf(c, io);
}

static int take_activity(void *context, const struct activity *activity)
{
	struct collector *c = context;
	int err = 0;

	if (!activity->interrupts_task && !c->ops->take)
		return 0;
	for (size_t i = 0; !err && i < activity->nr_served; i++) {
		struct io io = io_of_activity(activity, i, &c->meta->setup);

		if (!selection_has(&c->selection, &io))
			continue;
		if (activity->process.pid == c->meta->setup.probe.pid)
			c->windows[io.window].inside_ns += activity_share_ns(activity);
		else
			c->windows[io.window].outside_ns += activity_share_ns(activity);
		if (activity->interrupts_task)
			err = take_leaf(c, &io);
	}
	return err;
}

static int take_handler(void *context, const struct handler_call *call)
{
	struct collector *c = context;

	if (call->window >= c->meta->windows.count ||
	    !selection_overlaps(&c->selection, &c->meta->setup, call->disk, call->start,
				call->start))
		return 0;
	return handler_table_add(&c->handlers, call);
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
	err = (c->likes.rows.count ? 0 :
	       groups_merge(&c->likes, &c->leaves) ?: groups_merge(&c->likes, &c->stacks)) ?:
	      unfinished_add(&c->result->incidents, unfinished, &c->likes, setup, &is_hung);
	if (err || !is_hung || unfinished->window >= c->meta->windows.count)
		return err;
	return window_cover_hung(&c->windows[unfinished->window], unfinished);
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
	/* These two are given their keys. */
	c->parts = c->sizes = (struct groups) { .by.count = 1 };
	c->sizes.limit = SIZES_COUNTED;
	c->leaves.by = (struct grouping) {
		4, { &dimensions[DIM_DISK], &dimensions[DIM_OP], &dimensions[DIM_SIZE],
		     &dimensions[DIM_EXACT_OP] }
	};
	c->stacks.by = c->likes.by = BY_TWO(DIM_DISK, DIM_OP);
	c->processes = (struct groups) { BY_ONE(DIM_PROCESS), .limit = PROCESSES_MAX };
	c->syscalls.by = BY_ONE(DIM_SYSCALL);
	c->wanted = (struct groups) { c->result->filter.by, .limit = GROUP_ROWS_MAX };
	c->result->epoch = c->selection.epoch;
	c->census.filter = &c->result->filter;
	c->scope = (struct scope) { &c->meta->setup, c->selection.has_activities };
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

int collector_run(struct collector *c, const struct capture *capture, struct result *result,
		  typeof(timeline_replay) *replay)
{
	struct timeline_sink sink = io_sink(&c->consumer);
	int err;

	sink.activity = take_activity;
	sink.handler = take_handler;
	sink.incident = take_incident;
	sink.unfinished = take_unfinished;
	sink.horizon = take_horizon;
	c->consumer.setup = &capture->meta.setup;
	c->consumer.take = take_io;
	c->meta = &capture->meta;
	c->result = result;
	err = selection_make(&c->selection, &result->filter, c->meta) ?: collector_prepare(c) ?:
	      replay(capture, &sink, &result->counts);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		window_retire(&c->windows[i], UINT64_MAX);
	return err ?: tables_finish(c, result);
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
	groups_free(&c->leaves);
	groups_free(&c->stacks);
	groups_free(&c->processes);
	groups_free(&c->syscalls);
	groups_free(&c->sizes);
	groups_free(&c->parts);
	groups_free(&c->wanted);
	groups_free(&c->latencies);
	array_free(&c->stalls.slowest);
	groups_free(&c->likes);
	handler_table_free(&c->handlers);
	census_free(&c->census);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			array_free(&c->windows[i].sizes[direction]);
	free(c->windows);
	array_free(&c->waiting);
}
