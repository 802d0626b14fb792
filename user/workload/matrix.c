// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "analysis/fit/series.h"
#include "system/error.h"
#include "system/number.h"
#include "system/progress.h"
#include "workload/buffer.h"
#include "workload/generator.h"
#include "workload/matrix.h"
#include "workload/trial.h"

#define MAX_BUFFER_BYTES	GIB
#define WARM_UP_SHARE		4	/* a quarter of a repeat */
#define UNLIMITED		(UINT64_MAX / 2)

/* What the most demanding points need. */
struct needs {
	u32 threads, bytes;
	u32 depths[API_POLL + 1];
	u64 buffer_bytes;
};

struct matrix {
	const struct sweep_setup *sweep;
	const struct target *target;
	const struct effort *effort;
	struct recorder *recorder;
	struct thread_pool *pool;
	struct soakers *soakers;
	struct buffer write_buffer;
	ARRAY(struct generator) generators;
	struct trial_account accounts[META_MAX_POINTS];	/* by a series' first point */

	int repeat;		/* -1 while warming up */
	u32 point;
	u64 pass_start;
};

static struct needs needs_of(const struct sweep_setup *sweep)
{
	struct needs needs = {};

	array_for_each(point, &sweep->points) {
		needs.threads = max(needs.threads, point->threads);
		needs.depths[point_api(point)] = max(needs.depths[point_api(point)], point->depth);
		needs.bytes = max(needs.bytes, point->bytes);
		needs.buffer_bytes = max(needs.buffer_bytes, (u64)point->depth * point->bytes);
	}
	return needs;
}

static int point_check(const struct sweep_point *point, u64 region, const struct target *target)
{
	if (point->op == OP_WRITE && !target->writable)
		return error_usage("%s is only read unless --overwrite is given, so --op %s cannot be measured",
				   target->path, point_op_name(point));
	if (point->io == IO_DIRECT &&
	    (point->bytes % target->alignment || point->offset_bytes % target->alignment))
		return error_usage("direct I/O on %s needs sizes and offsets that are multiples of %u bytes",
				   target->path, target->alignment);
	if (target->kind != TARGET_FOLDER && point->offset_bytes + region > target->bytes)
		return error_usage("%s has %s bytes, too few for a region of %s at offset %s",
				   target->path, number_text(target->bytes, UNIT_COUNT),
				   number_text(region, UNIT_SIZE),
				   number_text(point->offset_bytes, UNIT_SIZE));
	if ((u64)point->bytes * point->threads > region)
		return error_usage("a region of %s is too small for %u transfer%s of %s at once",
				   number_text(region, UNIT_SIZE), point->threads,
				   point->threads > 1 ? "s" : "",
				   number_text(point->bytes, UNIT_SIZE));
	return 0;
}

static bool is_first_at_its_offset(const struct sweep_setup *sweep, const struct sweep_point *point)
{
	const struct sweep_point *first = sweep->points.at;

	while (first->offset_bytes != point->offset_bytes)
		first++;
	return first == point;
}

int matrix_check(const struct sweep_setup *sweep, const struct target *target)
{
	struct needs needs = needs_of(sweep);
	u64 room = 0;

	array_for_each(point, &sweep->points) {
		int err = point_check(point, sweep->region_bytes, target);

		if (err)
			return err;
		room += is_first_at_its_offset(sweep, point) ? sweep->region_bytes : 0;
	}
	if (needs.threads * needs.buffer_bytes > MAX_BUFFER_BYTES)
		return error_usage("threads times depth times size is %s, and the limit is %s",
				   number_text(needs.threads * needs.buffer_bytes, UNIT_SIZE),
				   number_text(MAX_BUFFER_BYTES, UNIT_SIZE));
	if (target->kind == TARGET_FOLDER && target->bytes && room > target->bytes)
		return error_set(-ENOSPC, "%s has no room for the test: it needs %" PRIu64
				 " bytes and has %" PRIu64 ". Try a smaller --region",
				 target->path, room, target->bytes);
	return needs.depths[API_IO_URING] || needs.depths[API_POLL] ? generator_check_depth() : 0;
}

/* A hole, or a block that was only reserved, would be read without asking the disk. */
static int regions_lay_out(const struct matrix *matrix, int fd)
{
	const struct sweep_setup *sweep = matrix->sweep;
	int err = 0;

	if (!matrix->target->writable || matrix->target->kind == TARGET_DEVICE)
		return 0;
	array_for_each(point, &sweep->points)
		if (!err && is_first_at_its_offset(sweep, point))
			err = file_lay_out(matrix->target, fd, point->offset_bytes,
					   sweep->region_bytes);
	return err;
}

static int matrix_prepare(struct matrix *matrix)
{
	__autoclose int fd = target_file_open(matrix->target, 0);
	struct needs needs = needs_of(matrix->sweep);
	enum buffer_layout layout = matrix->sweep->buffer;
	int err = fd < 0 ? fd : regions_lay_out(matrix, fd);

	err = err ?: buffer_alloc(&matrix->write_buffer, needs.bytes, layout);
	if (err)
		return err;
	if (!array_reserve(&matrix->generators, needs.threads))
		return -ENOMEM;
	while (matrix->generators.count < needs.threads) {
		int own = file_reopen(fd);

		err = own < 0 ? own : generator_init(array_add(&matrix->generators), matrix->target,
						     own, matrix->write_buffer.data,
						     needs.buffer_bytes, layout, needs.depths);
		if (err)
			return err;
	}
	err = thread_pool_start(&matrix->pool, matrix->recorder, matrix->target, needs.threads);
	if (!err && matrix->sweep->soak != SOAK_NONE)
		err = soakers_start(&matrix->soakers, matrix->sweep->soak);
	return err;
}

/* The shares add up to @total exactly. */
static u64 share_of(u64 total, u64 index, u64 count)
{
	return total / count + (index < total % count);
}

static u64 pass_count(const struct matrix *matrix)
{
	const struct effort *effort = matrix->effort;

	if (matrix->repeat < 0)
		return effort->count / effort->repeats / WARM_UP_SHARE + 1;
	return share_of(effort->count, matrix->repeat, effort->repeats);
}

static u64 pass_ns(const struct matrix *matrix)
{
	return matrix->effort->time_ns / matrix->effort->repeats /
	       (matrix->repeat < 0 ? WARM_UP_SHARE : 1);
}

static int pass_prepare(struct matrix *matrix, const struct sweep_point *point)
{
	u64 slots = matrix->sweep->region_bytes / point->bytes / point->threads;
	int err = 0;

	file_drop_cache(matrix->generators.at[0].fd, point->offset_bytes,
			matrix->sweep->region_bytes);
	for (u32 i = 0; i < point->threads && !err; i++) {
		struct generator *generator = &matrix->generators.at[i];
		/* Another order each time, or the disk's own cache would know it. */
		u64 seed = ((u64)(matrix->repeat + 1) * META_MAX_POINTS + matrix->point) * 7919 + i;

		generator->point = point;
		generator->cursor = cursor_make(slots, point->pattern == PATTERN_RANDOM, seed);
		generator->start = point->offset_bytes + i * slots * point->bytes;
		generator->transfers = matrix->effort->count ?
				       share_of(pass_count(matrix), i, point->threads) : UNLIMITED;
		generator->ns = matrix->effort->count ? UNLIMITED : pass_ns(matrix);
		err = generator_prepare(generator);
	}
	return err;
}

static int pass_work(struct worker *worker, void *context)
{
	struct matrix *matrix = context;

	return generator_run(&matrix->generators.at[worker->index], worker);
}

static void pass_show_progress(void *context, u64 transfers)
{
	const struct matrix *matrix = context;
	const struct sweep_point *point = &matrix->sweep->points.at[matrix->point];
	double part = matrix->effort->count ? (double)transfers / pass_count(matrix) :
		      (double)(clock_now() - matrix->pass_start) / max_t(u64, pass_ns(matrix), 1);
	double lap = (matrix->point + min(part, 1.0)) / matrix->sweep->points.count;
	double warm_up = 1.0 / WARM_UP_SHARE;

	progress_show((matrix->repeat < 0 ? warm_up * lap : warm_up + matrix->repeat + lap) /
		      (warm_up + matrix->effort->repeats), "%s %s %s %s, depth %u",
		      number_text(point->bytes, UNIT_SIZE), io_mode_names[point->io],
		      pattern_names[point->pattern], point_op_name(point), point->depth);
}

/* The generators go on where the pass has left them. */
static int pass_try(struct matrix *matrix, const struct window *window)
{
	const struct sweep_setup *sweep = matrix->sweep;
	const struct sweep_point *point = &sweep->points.at[matrix->point];
	const struct job job = { point->threads, pass_work, NULL, matrix };
	size_t first = series_first(sweep, matrix->point), end = matrix->point;
	u64 repeats = matrix->effort->repeats, slice;

	while (end < sweep->points.count && series_equal(&sweep->points.at[end], point))
		end++;
	slice = trial_slice_transfers(window->transfers * repeats * (end - first));
	if (!slice)
		return 0;
	/* A slice should fill the queues, if the pass did. */
	slice = max(slice, min((u64)point->depth * point->threads, window->transfers));
	for (u32 i = 0; i < point->threads; i++) {
		matrix->generators.at[i].transfers = share_of(slice, i, point->threads);
		matrix->generators.at[i].ns = UNLIMITED;
	}
	return trial_run(&(struct trial) {
		matrix->recorder, matrix->pool, &job, matrix->soakers, &matrix->accounts[first],
		.may_be_last = window->repeat + 1 == repeats && window->point + 1 == end
	}, window);
}

static int pass_run(struct matrix *matrix)
{
	const struct sweep_point *point = &matrix->sweep->points.at[matrix->point];
	const struct job job = { point->threads, pass_work, pass_show_progress, matrix };
	struct window window = { .repeat = matrix->repeat, .point = matrix->point };
	struct soak_mark mark = {};
	int err = pass_prepare(matrix, point);

	matrix->pass_start = clock_now();
	if (err || matrix->repeat < 0)
		return err ?: thread_pool_run(matrix->pool, &job, NULL);
	recorder_prepare_window(matrix->recorder);
	if (matrix->soakers)
		mark = soakers_mark(matrix->soakers);
	err = thread_pool_run(matrix->pool, &job, &window);
	if (matrix->soakers)
		window.soaked_ns = soakers_lost_between(matrix->soakers, mark,
							soakers_mark(matrix->soakers));
	return err ?: recorder_close_window(matrix->recorder, &window) ?: pass_try(matrix, &window);
}

int matrix_run(const struct sweep_setup *sweep, const struct target *target,
	       const struct effort *effort, struct recorder *recorder)
{
	struct matrix matrix = { .sweep = sweep, .target = target, .effort = effort,
				 .recorder = recorder };
	int err = matrix_prepare(&matrix);

	for (matrix.repeat = -1; !err && matrix.repeat < (int)effort->repeats; matrix.repeat++) {
		if (matrix.soakers && matrix.repeat >= 0)
			err = soakers_calibrate(matrix.soakers);
		for (matrix.point = 0; !err && matrix.point < sweep->points.count; matrix.point++)
			err = pass_run(&matrix);
	}
	progress_clear();

	soakers_free(matrix.soakers);
	thread_pool_free(matrix.pool);
	array_for_each(generator, &matrix.generators)
		generator_free(generator);
	array_free(&matrix.generators);
	buffer_free(&matrix.write_buffer);
	return err;
}
