// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>

#include "system/error.h"
#include "system/number.h"
#include "system/progress.h"
#include "workload/buffer.h"
#include "workload/records.h"
#include "workload/trial.h"

#define DEFAULT_NS		(2 * NSEC_PER_SEC)
/* With fewer, compare could not judge the capture. */
#define DEFAULT_LEAST_REPEATS	3
#define QUIET_NS		(NSEC_PER_SEC / 2)
#define MAX_IMAGE_BYTES		GIB
/* No folio is larger, so that threads on one device or file share none. */
#define REGION_ALIGNMENT	(2 * MIB)
/* A long file repeats its image. With an odd factor, no lost address bit can hide in that. */
#define IMAGE_PERIOD		(61 * 64 * KIB)

/* One thread's file, or its region of the target. */
struct test_file {
	struct record_spec spec;
	int fd;
	u64 start, bytes;
	struct buffer image, buffer;
};

struct test {
	const struct run_setup *run;
	const struct target *target;
	u32 block;		/* transfers are whole ones: 1, unless I/O is direct */
	unsigned int repeat, repeats;
	u64 started, transfers_per_repeat;
	double share;		/* of each file's records that a job does: 1, or less in a trial */
	struct trial_account account;
	struct window window;
	struct test_file files[META_MAX_THREADS];
};

static int record_parse(struct record_spec *spec, char *text, double scale)
{
	char *times = strpbrk(text, "xX");
	u64 bytes;
	int err;

	if (!times)
		return error_usage("'%s' is not SIZExCOUNT, such as 4kx100", text);
	*times = 0;
	err = number_parse(text, UNIT_SIZE, 1, TARGET_MAX_TRANSFER_BYTES, &bytes) ?:
	      number_parse(times + 1, UNIT_COUNT, 1, RECORDS_MAX_COUNT, &spec->count);
	if (err)
		return err;
	if (spec->count * scale > RECORDS_MAX_COUNT)
		return error_usage("with --scale, a thread would have more than %llu records",
				   RECORDS_MAX_COUNT);
	spec->bytes = bytes;
	spec->count = max(llround(spec->count * scale), 1LL);
	return 0;
}

static int list_parse(struct run_setup *run, const char *text, double scale)
{
	__autofree char *copy = strdup(text);
	int err = copy ? 0 : error_nomem();

	for (char *rest = copy; rest && !err;) {
		if (run->records.count == META_MAX_THREADS)
			return error_usage("there can be at most %d threads", META_MAX_THREADS);
		if (!array_add(&run->records))
			return -ENOMEM;
		err = record_parse(&run->records.at[run->records.count - 1], strsep(&rest, ","),
				   scale);
	}
	return err;
}

int records_parse(struct run_setup *run, const char *text, double scale)
{
	struct run_setup standard = {};
	int err = list_parse(run, text, scale) ?: list_parse(&standard, RECORDS_1991, 1);

	run->standard = !err && run->records.count == standard.records.count;
	for (size_t i = 0; run->standard && i < run->records.count; i++)
		run->standard = run->records.at[i].bytes == standard.records.at[i].bytes &&
				run->records.at[i].count == standard.records.at[i].count;
	array_free(&standard.records);
	return err;
}

static u64 largest_transfer(const struct test *test, const struct test_file *file)
{
	return round_up_to(file->spec.bytes + test->block - 1, test->block);
}

static u64 image_bytes(const struct test *test, const struct test_file *file)
{
	return round_up_to(min(file->bytes, IMAGE_PERIOD + largest_transfer(test, file)),
			   sizeof(u64));
}

/* Returns the room that they take. */
static u64 files_place(struct test *test, u64 alignment)
{
	u64 end = 0;

	for (size_t i = 0; i < test->run->records.count; i++) {
		struct test_file *file = &test->files[i];

		*file = (struct test_file){ .spec = test->run->records.at[i], .fd = -1 };
		file->bytes = round_up_to(file->spec.bytes * file->spec.count, test->block);
		end = round_up_to(end, alignment);
		if (test->target->kind != TARGET_FOLDER)
			file->start = end;
		end = min(end + file->bytes, (u64)INT64_MAX);
	}
	return end;
}

static int test_plan(struct test *test, const struct run_setup *run, const struct target *target)
{
	u64 least = max_t(u64, sysconf(_SC_PAGESIZE), target->alignment);
	u64 alignment = target->kind == TARGET_FOLDER ? least : REGION_ALIGNMENT;
	u64 needed, memory = 0;

	*test = (struct test){ .run = run, .target = target,
			       .block = run->io == IO_DIRECT ? target->alignment : 1 };
	while ((needed = files_place(test, alignment)) > target->bytes && alignment > least)
		alignment /= 2;

	for (size_t i = 0; i < run->records.count; i++) {
		const struct test_file *file = &test->files[i];

		memory += image_bytes(test, file) + largest_transfer(test, file);
		test->transfers_per_repeat += file->spec.count * (run->read_only ? 1 : 2);
	}
	if (memory > MAX_IMAGE_BYTES)
		return error_usage("these records need %s of memory, and the limit is %s",
				   number_text(round_up_to(memory, MIB), UNIT_SIZE),
				   number_text(MAX_IMAGE_BYTES, UNIT_SIZE));
	if (needed > target->bytes && (target->bytes || target->kind != TARGET_FOLDER))
		return error_set(-ENOSPC, "%s has no room for the test: it needs %" PRIu64
				 " bytes and has %" PRIu64 ". Try a smaller --scale",
				 target->path, needed, target->bytes);
	return 0;
}

int records_check(const struct run_setup *run, const struct target *target)
{
	struct test test;

	return test_plan(&test, run, target);
}

static int file_transfer(struct worker *worker, const struct test *test,
			 const struct test_file *file, enum op op)
{
	u64 count = max(llround(file->spec.count * test->share), 1LL);

	for (u64 i = 0; i < count && worker_goes_on(worker); i++) {
		u64 record = i * file->spec.bytes, first = record / test->block * test->block;
		u32 bytes = round_up_to(record + file->spec.bytes, test->block) - first;
		const u8 *image = file->image.data + first % IMAGE_PERIOD;
		u64 offset = file->start + first;
		s64 done;

		call_begin(worker->log);
		done = op == OP_WRITE ? pwrite(file->fd, image, bytes, offset) :
					pread(file->fd, file->buffer.data, bytes, offset);
		if (done < 0)
			done = -errno;
		call_end(worker->log, op, bytes);
		if (done != bytes)
			return transfer_failed(test->target, op, offset, bytes, done);
		worker_count(worker, op, bytes);

		if (op == OP_READ && !test->run->read_only &&
		    memcmp(file->buffer.data + (record - first), image + (record - first),
			   file->spec.bytes))
			return error_set(-EILSEQ,
					 "%s gave back other data than was written: record %s of thread %u, at byte %s. Suspect the disk, its driver or the memory",
					 test->target->path, number_text(i + 1, UNIT_COUNT),
					 worker->index + 1,
					 number_text(file->start + record, UNIT_COUNT));
	}
	return 0;
}

static int file_work(struct worker *worker, void *context)
{
	const struct test *test = context;
	const struct test_file *file = &test->files[worker->index];
	struct thread_times *times = &test->window.threads.at[worker->index];
	u64 start = clock_now();
	int err;

	if (!test->run->read_only) {
		err = file_transfer(worker, test, file, OP_WRITE);
		if (err || !worker_goes_on(worker))
			return err;
		err = test->run->io == IO_BUFFERED ? worker_flush(worker, file->fd) : 0;
		if (err)
			return transfer_failed(test->target, OP_FLUSH, 0, 0, err);
		times->write_ns = clock_now() - start;
	}
	/* Without a write phase, only a trial's slice finds what was read before in the cache. */
	if (test->run->io != IO_DIRECT && !test->run->keep_cache)
		file_drop_cache(file->fd, file->start, file->bytes);
	start = clock_now();
	err = file_transfer(worker, test, file, OP_READ);
	times->read_ns = clock_now() - start;
	return err;
}

static int file_open(const struct test *test, struct test_file *file)
{
	static const int flags[] = { [IO_DIRECT] = O_DIRECT, [IO_SYNC] = O_SYNC,
				     [IO_BUFFERED] = 0 };
	const struct target *target = test->target;

	close_fd(&file->fd);
	file->fd = target_file_open(target, flags[test->run->io]);
	if (file->fd < 0 || test->run->read_only)
		return min(file->fd, 0);
	if (test->run->io == IO_DIRECT && target->kind != TARGET_DEVICE)
		return file_lay_out(target, file->fd, file->start, file->bytes);
	/* Creating this file, and deleting the last, must not be paid for in the window. */
	return fsync(file->fd) ? transfer_failed(target, OP_FLUSH, 0, 0, -errno) : 0;
}

static int file_prepare(const struct test *test, struct test_file *file)
{
	u64 bytes = image_bytes(test, file);
	int err;

	if (!test->repeat) {
		err = buffer_alloc(&file->image, bytes, test->run->buffer) ?:
		      buffer_alloc(&file->buffer, largest_transfer(test, file), test->run->buffer);
		if (err)
			return err;
	}
	/* What an earlier repeat wrote must not pass for this one's. */
	buffer_fill(file->image.data, min(bytes, IMAGE_PERIOD), clock_now());
	for (u64 at = IMAGE_PERIOD; at < bytes; at += IMAGE_PERIOD)
		memcpy(file->image.data + at, file->image.data, min(bytes - at, IMAGE_PERIOD));

	if (!test->repeat || (test->target->kind == TARGET_FOLDER && test->run->io != IO_DIRECT)) {
		err = file_open(test, file);
		if (err)
			return err;
	}
	if (!test->run->keep_cache)
		file_drop_cache(file->fd, file->start, file->bytes);
	return 0;
}

static void test_show_progress(void *context, u64 transfers)
{
	const struct test *test = context;
	double part = (double)transfers / test->transfers_per_repeat;
	u64 elapsed = clock_now() - test->started;

	if (elapsed < QUIET_NS)
		return;
	if (test->repeats)
		progress_show((test->repeat + part) / test->repeats, "repeat %u of %u",
			      test->repeat + 1, test->repeats);
	else
		progress_show(min((double)elapsed / DEFAULT_NS,
				  (test->repeat + part) /
				  max_t(unsigned int, test->repeat + 1, DEFAULT_LEAST_REPEATS)),
			      "repeat %u", test->repeat + 1);
}

/* The window is in the capture, so the slices may overwrite its threads' times. */
static int test_try(struct test *test, struct thread_pool *pool, struct recorder *recorder)
{
	const struct job job = { test->run->records.count, file_work, NULL, test };
	unsigned int least_repeats = test->repeats ?: DEFAULT_LEAST_REPEATS;
	u64 slice = trial_slice_transfers(test->transfers_per_repeat * least_repeats);

	if (!slice)
		return 0;
	test->share = fmin((double)slice / test->transfers_per_repeat, 1);
	return trial_run(&(struct trial) {
		recorder, pool, &job, NULL, &test->account,
		.may_be_last = test->repeat + 1 >= least_repeats
	}, &test->window);
}

static int test_repeat(struct test *test, struct thread_pool *pool, struct recorder *recorder)
{
	const struct job job = { test->run->records.count, file_work, test_show_progress, test };
	int err = 0;

	test->share = 1;
	test->window = (struct window){ .repeat = test->repeat };
	for (unsigned int i = 0; i < job.threads && !err; i++)
		err = array_add(&test->window.threads) ? file_prepare(test, &test->files[i]) :
							 -ENOMEM;
	err = err ?: thread_pool_run(pool, &job, &test->window) ?:
	      recorder_close_window(recorder, &test->window) ?: test_try(test, pool, recorder);
	window_free(&test->window);
	return err;
}

static bool test_is_over(const struct test *test)
{
	if (test->repeats)
		return test->repeat == test->repeats;
	return test->repeat == META_MAX_REPEATS ||
	       (test->repeat >= DEFAULT_LEAST_REPEATS && clock_now() - test->started >= DEFAULT_NS);
}

int records_run(const struct run_setup *run, const struct target *target, unsigned int repeats,
		struct recorder *recorder)
{
	struct thread_pool *pool = NULL;
	struct test test;
	int err;

	err = test_plan(&test, run, target) ?:
	      thread_pool_start(&pool, recorder, target, run->records.count);
	test.repeats = repeats;
	test.started = clock_now();
	for (; !err && !test_is_over(&test); test.repeat++)
		err = test_repeat(&test, pool, recorder);
	progress_clear();

	thread_pool_free(pool);
	for (size_t i = 0; i < run->records.count; i++) {
		close_fd(&test.files[i].fd);
		buffer_free(&test.files[i].image);
		buffer_free(&test.files[i].buffer);
	}
	return err;
}
