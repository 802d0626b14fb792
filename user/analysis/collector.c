// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/collector.h"
#include "system/error.h"

#define MAX_WAITING	(1U << 15)
/* A run's request sizes count as one if they lie within an eighth of a power of two. */
#define LEVEL_SHIFT	(HISTOGRAM_STEP_BITS - 3)

const u32 size_class_limits[SIZE_CLASS_COUNT] = {
	4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, UINT32_MAX
};

static bool moves_data(enum op op)
{
	return op == OP_READ || op == OP_WRITE;
}

static enum direction direction_of(enum op op)
{
	return op == OP_READ ? DIRECTION_READ : DIRECTION_WRITE;
}

static int count_size(struct collector *c, u32 bytes, enum op op)
{
	return moves_data(op) && bytes ? sizes_add(&c->sizes, bytes) : 0;
}

static unsigned int size_class_of(enum op op, u32 bytes)
{
	unsigned int class = 0;

	if (!moves_data(op) || !bytes)
		return NO_SIZE_CLASS;
	while (bytes > size_class_limits[class])
		class++;
	return class;
}

static struct tally *leaf_get(struct collector *c, unsigned int disk, enum op op,
			      unsigned int class)
{
	struct tally **leaf = &c->leaves[disk][op][class];

	if (!*leaf)
		*leaf = calloc(1, sizeof(**leaf));
	if (!*leaf)
		error_nomem();
	return *leaf;
}

static struct block *block_of(struct collector *c, u32 window, u64 time)
{
	struct block *blocks = c->result->blocks.at;

	if (!c->slice_ns)
		return &blocks[window];
	return &blocks[min(time_since(c->windows[0].start, time) / c->slice_ns, TRACE_BLOCKS - 1U)];
}

/* The tally of a sweep's point, or NULL. */
static struct tally *point_of(struct collector *c, u32 window)
{
	if (c->meta->setup.command != COMMAND_SWEEP || !c->windows[window].whole)
		return NULL;
	return &c->parts[c->meta->windows.at[window].point];
}

static int cover(struct coverage *coverage, const struct window_tally *window, u64 start, u64 end)
{
	return coverage_add(coverage, max(start, window->start), min(end, window->end));
}

static int cover_request(struct window_tally *window, const struct request *request)
{
	int err = cover(&window->outstanding, window, request->start, request->end) ?:
		  cover(&window->issued, window, request->issue, request->end);

	window->issued_ns += time_since(max(request->issue, window->start),
					min(request->end, window->end));
	for (size_t i = 0; !err && i < request->nr_segments; i++) {
		const struct segment *segment = &request->segments[i];

		if (segment->stage == STAGE_DEVICE)
			err = cover(&window->device, window, segment->start,
				    time_since(segment->probe_ns, segment->end));
	}
	return err;
}

static int observe_size(struct collector *c, const struct request *request)
{
	__auto_type sizes = &c->windows[request->window].sizes[direction_of(request->op)];
	u32 level = histogram_index(request->bytes) >> LEVEL_SHIFT;
	struct observation *found = NULL;

	array_for_each(seen, sizes)
		if (seen->level == level)
			found = seen;
	found = found ?: array_add(sizes);
	if (!found)
		return -ENOMEM;
	found->repeat = request->window;
	found->level = level;
	found->count++;
	found->bytes += request->bytes;
	found->ns += driver_cost_own_ns(&request->cost);
	return 0;
}

static int wait_for_call(struct collector *c, const struct request *request)
{
	if (c->waiting.count == MAX_WAITING) {
		c->waiting.count /= 2;
		memcpy(c->waiting.at, c->waiting.at + c->waiting.count,
		       c->waiting.count * sizeof(*request));
	}
	if (!array_reserve(&c->waiting, c->waiting.count + 1))
		return -ENOMEM;
	c->waiting.at[c->waiting.count++] = *request;
	return 0;
}

/* A request during run or sweep. Write-back and the journal work for the workload too. */
static int take_workloads(struct collector *c, const struct request *request, struct block *block)
{
	struct window_tally *window = &c->windows[request->window];
	struct tally *point = point_of(c, request->window);
	int err = 0;

	c->result->foreign_requests += request->origin.kind == ORIGIN_PROCESS;
	if (request->origin.kind == ORIGIN_PROCESS || request->origin.kind == ORIGIN_CAPTURE ||
	    request->op == OP_PASSTHROUGH)
		return 0;
	block->own_driver_ns += driver_cost_own_ns(&request->cost);
	window->bytes += request->bytes;
	window->cpu_ns += request->cost.cpu_ns;
	window->probe_cpu_ns += request->cost.probe_ns;
	window->interrupts += request->cost.interrupts;
	window->read_bytes += request->op == OP_READ ? request->bytes : 0;
	if (c->meta->setup.command != COMMAND_RUN)
		return point ? tally_add_request(point, request) : 0;
	if (moves_data(request->op) && request->bytes)
		err = observe_size(c, request);
	return err ?: request->call ? wait_for_call(c, request) : 0;
}

static int take_request(void *context, const struct request *request)
{
	struct collector *c = context;
	struct tally *leaf, *process;
	struct block *block;
	int err;

	c->recent_disks[request->id % RECENT_REQUESTS] = request->disk;
	if (!selection_has_request(&c->selection, request))
		return 0;
	leaf = leaf_get(c, request->disk, request->op, size_class_of(request->op, request->bytes));
	process = processes_get(&c->processes, &request->origin);
	if (!leaf || !process)
		return -ENOMEM;

	block = block_of(c, request->window, request->start);
	block->requests++;
	block->bytes += request->bytes;
	block->request_ns += time_since(request->start, request->end);
	for (int i = 0; i < REQUEST_STAGE_COUNT; i++)
		block->stage_ns[i] += request->stage_ns[i];
	block->driver_ns += request->cost.cpu_ns;
	block->interrupts += request->cost.interrupts;

	err = tally_add_request(leaf, request) ?: tally_add_request(process, request) ?:
	      count_size(c, request->bytes, request->op) ?:
	      cover_request(&c->windows[request->window], request);
	if (err || c->meta->setup.command == COMMAND_TRACE)
		return err;
	return take_workloads(c, request, block);
}

static int give_to_thread(struct collector *c, const struct call *call)
{
	size_t part = (size_t)call->thread * DIRECTION_COUNT + direction_of(call->op), kept = 0;
	int err;

	if (part >= c->nr_parts)
		return 0;
	err = tally_add_call(&c->parts[part], call);
	if (!call->requests)
		return err;
	array_for_each(request, &c->waiting) {
		if (request->call == call->id)
			err = err ?: tally_add_request(&c->parts[part], request);
		else if (request->window >= call->window)
			c->waiting.at[kept++] = *request;
	}
	c->waiting.count = kept;
	return err;
}

static int take_call(void *context, const struct call *call)
{
	struct collector *c = context;
	unsigned int disk = DISKLESS;
	struct tally *leaf, *point;
	struct block *block;
	int err;

	if (!selection_has_call(&c->selection, call))
		return 0;
	if (call->last_request)
		disk = min(c->recent_disks[call->last_request % RECENT_REQUESTS], DISKLESS);
	leaf = leaf_get(c, disk, call->op, NO_SIZE_CLASS);
	if (!leaf)
		return -ENOMEM;
	block = block_of(c, call->window, call->start);
	block->calls++;
	block->call_ns += time_since(call->start, call->end);
	if (call->staged) {
		c->windows[call->window].staged_calls++;
		c->windows[call->window].call_cpu_ns += call->cpu_ns;
	}
	err = tally_add_call(leaf, call);
	if (c->meta->setup.command == COMMAND_RUN)
		return err ?: give_to_thread(c, call);
	point = point_of(c, call->window);
	return err ?: point ? tally_add_call(point, call) : 0;
}

/* A disk with neither requests nor members, such as a RAM disk: its bios stand in for requests. */
static int take_bare_bio(struct collector *c, const struct stacked_bio *bio)
{
	struct tally *leaf = leaf_get(c, bio->disk, bio->op, size_class_of(bio->op, bio->bytes));
	struct tally *process = processes_get(&c->processes, &bio->origin);
	struct window_tally *window = &c->windows[bio->window];
	struct tally *point = point_of(c, bio->window);

	if (!leaf || !process)
		return -ENOMEM;
	window->read_bytes += bio->op == OP_READ ? bio->bytes : 0;
	return tally_add_bio(leaf, bio) ?: tally_add_bio(process, bio) ?:
	       count_size(c, bio->bytes, bio->op) ?:
	       cover(&window->outstanding, window, bio->start, bio->end) ?:
	       point ? tally_add_bio(point, bio) : 0;
}

static int take_bio(void *context, const struct stacked_bio *bio)
{
	struct collector *c = context;
	struct stack_tally *stack;

	if (!selection_has_bio(&c->selection, bio))
		return 0;
	if (!c->meta->setup.environment.disks.at[bio->disk].members)
		return take_bare_bio(c, bio);
	stack = &c->stacks[bio->disk];
	return tally_add_bio(&stack->bios, bio) ?:
	       bio->has_members ? histogram_add(&stack->own, bio->own_ns) : 0;
}

static int take_activity(void *context, const struct activity *activity)
{
	u64 share = activity->cpu_ns / (activity->nr_served + activity->nr_others);
	struct collector *c = context;
	int err = 0;

	for (size_t i = 0; !err && i < activity->nr_served; i++) {
		const struct served *served = &activity->served[i];
		struct tally *leaf, *point;

		if (!selection_has(&c->selection, served->window, served->op, activity->start) ||
		    !selection_has_disk(&c->selection, served->disk))
			continue;
		if (activity->process.pid == c->meta->setup.probe.pid)
			c->windows[served->window].inside_ns += share;
		else
			c->windows[served->window].outside_ns += share;
		if (!activity->interrupts_task)
			continue;
		leaf = leaf_get(c, served->disk, served->op, NO_SIZE_CLASS);
		point = point_of(c, served->window);
		err = !leaf ? -ENOMEM : tally_add_interruption(leaf, activity);
		if (!err && point)
			err = tally_add_interruption(point, activity);
	}
	return err;
}

static void window_close(struct window_tally *window)
{
	coverage_close(&window->device);
	coverage_close(&window->issued);
	coverage_close(&window->outstanding);
}

static int take_horizon(void *context, u64 time)
{
	struct collector *c = context;

	for (; c->first_open < c->meta->windows.count; c->first_open++) {
		struct window_tally *window = &c->windows[c->first_open];

		if (time < window->end) {
			coverage_retire(&window->device, time);
			coverage_retire(&window->issued, time);
			coverage_retire(&window->outstanding, time);
			break;
		}
		window_close(window);
	}
	return 0;
}

static void window_prepare(struct collector *c, size_t index)
{
	const struct window *window = &c->meta->windows.at[index];
	struct window_tally *tally = &c->windows[index];
	const struct setup *setup = &c->meta->setup;

	tally->start = max(window->start_ns, c->selection.from);
	tally->end = max(min(window->end_ns, c->selection.to), tally->start);
	tally->whole = (window->transfers || window->threads.count) &&
		       tally->start == window->start_ns && tally->end == window->end_ns;
	if (setup->command == COMMAND_SWEEP)
		tally->whole = tally->whole && window->transfers && window->point < c->nr_parts &&
			       (c->selection.ops >> setup->sweep.points.at[window->point].op & 1);
}

static int collector_prepare(struct collector *c)
{
	const struct setup *setup = &c->meta->setup;
	size_t nr_windows = c->meta->windows.count, nr_blocks = nr_windows;

	if (setup->command == COMMAND_RUN)
		c->nr_parts = setup->run.records.count * DIRECTION_COUNT;
	else if (setup->command == COMMAND_SWEEP)
		c->nr_parts = setup->sweep.points.count;
	c->parts = calloc(c->nr_parts + 1, sizeof(*c->parts));
	c->stacks = calloc(setup->environment.disks.count + 1, sizeof(*c->stacks));
	c->windows = calloc(nr_windows + 1, sizeof(*c->windows));
	if (!c->parts || !c->stacks || !c->windows)
		return error_nomem();
	for (size_t i = 0; i < nr_windows; i++)
		window_prepare(c, i);
	if (setup->command == COMMAND_TRACE && nr_windows) {
		nr_blocks = TRACE_BLOCKS;
		c->slice_ns = time_since(c->windows[0].start, c->windows[nr_windows - 1].end) /
			      TRACE_BLOCKS ?: 1;
	}
	while (nr_blocks--)
		if (!array_add(&c->result->blocks))
			return -ENOMEM;
	return 0;
}

int collector_run(struct collector *c, const struct capture *capture, struct result *result)
{
	const struct timeline_sink sink = {
		.request = take_request,
		.call = take_call,
		.stacked_bio = take_bio,
		.activity = take_activity,
		.horizon = take_horizon,
		.context = c,
	};
	int err;

	c->meta = &capture->meta;
	c->result = result;
	err = selection_make(&c->selection, &result->filter, c->meta) ?: collector_prepare(c) ?:
	      c->replay(capture, &sink, &result->counts);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		window_close(&c->windows[i]);
	return err;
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
	for (int disk = 0; disk <= DISKLESS; disk++) {
		for (int op = 0; op < OP_COUNT; op++) {
			for (int class = 0; class <= NO_SIZE_CLASS; class++) {
				if (c->leaves[disk][op][class])
					tally_free(c->leaves[disk][op][class]);
				free(c->leaves[disk][op][class]);
			}
		}
	}
	for (size_t i = 0; c->stacks && i < c->meta->setup.environment.disks.count; i++) {
		tally_free(&c->stacks[i].bios);
		histogram_free(&c->stacks[i].own);
	}
	for (size_t i = 0; c->parts && i < c->nr_parts; i++)
		tally_free(&c->parts[i]);
	for (size_t i = 0; c->windows && i < c->meta->windows.count; i++)
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			array_free(&c->windows[i].sizes[direction]);
	free(c->stacks);
	free(c->parts);
	free(c->windows);
	processes_free(&c->processes);
	array_free(&c->sizes.list);
	array_free(&c->waiting);
}
