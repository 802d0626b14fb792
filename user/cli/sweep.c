// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "cli/commands.h"
#include "cli/measurement.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"
#include "workload/baseline.h"
#include "workload/generator.h"
#include "workload/matrix.h"

#define DEFAULT_REPEATS		5
#define DEFAULT_LARGEST_SIZE	(128 * KIB)
#define DEFAULT_TOTAL_NS	(9 * NSEC_PER_SEC)
#define DEFAULT_LEAST_NS	(NSEC_PER_SEC / 4)
#define DEFAULT_MOST_NS		(2 * NSEC_PER_SEC)
#define LAID_OUT_REGION		(64 * MIB)
#define READY_REGION		GIB
#define MAX_POSITION		(1024 * TIB)
#define MAX_COUNT		1000000000000ULL
#define MAX_TIME_NS		(24 * 3600 * NSEC_PER_SEC)
/* Marks an offset that is a percentage of the way from the first possible one to the last. */
#define PERCENT			(1ULL << 63)

/* A value of --op, which a point spells as a write with some reads. */
#define OP_MIXED		(OP_WRITE + 1)

struct sweep_options {
	struct number_list axes[AXES];
	struct effort effort;
	bool io_given;
};

static const struct usage usage = {
	.command = "sweep",
	.operands = "[TARGET]",
	.about = "Measures transfers of each size, and splits their cost into a fixed part and a part per 4 KiB page. Every combination of the lists' values is a point. TARGET is a folder (default .), a block device or a file.",
	.example = "sweep --sizes 4k,16k,64k --depth 1,32 --soak /dev/nvme0n1",
	.most = 1,
};

static int offset_parse(const struct flag *flag, const char *text, u64 *value)
{
	size_t len = strlen(text);
	__autofree char *number = NULL;
	int err;

	if (!len || text[len - 1] != '%')
		return number_parse(text, UNIT_SIZE, 0, MAX_POSITION, value);
	number = strndup(text, len - 1);
	err = number ? number_parse(number, UNIT_COUNT, 0, 100, value) : error_nomem();
	*value |= PERCENT;
	return err;
}

static int offsets_parse(const struct flag *flag, const char *text)
{
	return flag_parse_list(flag, text, offset_parse);
}

static u64 list_largest(const struct number_list *list)
{
	u64 largest = 0;

	for (unsigned int i = 0; i < list->count; i++)
		if (!(list->at[i] & PERCENT))
			largest = max(largest, list->at[i]);
	return largest;
}

static u64 round_down_neatly(u64 bytes, u64 block)
{
	u64 unit = bytes >= 8 * MIB ? MIB : block;

	return bytes / unit * unit;
}

static u64 region_choose(const struct sweep_options *options, const struct target *target,
			 u64 block)
{
	const struct number_list *offsets = &options->axes[AXIS_OFFSET];
	u64 least = list_largest(&options->axes[AXIS_SIZE]) *
		    list_largest(&options->axes[AXIS_THREADS]);
	u64 region = target->writable && target->kind != TARGET_DEVICE ? LAID_OUT_REGION :
									 READY_REGION;

	if (target->kind != TARGET_FOLDER)
		region = min(region, time_since(list_largest(offsets), target->bytes));
	if (target->kind == TARGET_FOLDER && target->bytes)
		region = min(region, target->bytes / 2 / offsets->count);
	else if (target->kind != TARGET_FOLDER && (offsets->count > 1 || offsets->at[0] & PERCENT))
		region = min(region, target->bytes / max(offsets->count, 8U));
	return max(round_down_neatly(region, block), least);
}

static int offsets_resolve(struct measurement *m, struct number_list *offsets, u64 block)
{
	u64 last = time_since(m->setup.sweep.region_bytes, m->target.bytes);

	for (unsigned int i = 0; i < offsets->count; i++) {
		u64 *offset = &offsets->at[i];

		if (*offset & PERCENT && m->target.kind == TARGET_FOLDER)
			return error_usage("--offset: a percentage needs a device or a file, not a folder");
		if (*offset & PERCENT)
			*offset = round_down_neatly(last * (*offset & ~PERCENT) / 100, block);
		for (unsigned int j = 0; j < i; j++)
			if (offsets->at[j] == *offset)
				return error_usage("--offset: two of them are byte %s of %s",
						   number_text(*offset, UNIT_COUNT),
						   m->target.path);
	}
	if (m->target.kind != TARGET_FOLDER || !list_largest(offsets))
		return 0;
	return outcome_warn(&m->outcome, "offset_in_file",
			    "In a folder, --offset is a place in a file, and the file system decides where that is on the disk. To compare outer and inner tracks, sweep the device.");
}

static int points_make(struct sweep_setup *sweep, const struct number_list *axes)
{
	u64 count = 1;

	for (int axis = 0; axis < AXES; axis++)
		count *= axes[axis].count;
	if (count > META_MAX_POINTS)
		return error_usage("these lists make %s points, and the limit is %d",
				   number_text(count, UNIT_COUNT), META_MAX_POINTS);
	if (!array_reserve(&sweep->points, count))
		return -ENOMEM;
	for (u64 index = 0; index < count; index++) {
		u64 rest = index, at[AXES];

		for (int axis = 0; axis < AXES; axis++) {
			at[axis] = axes[axis].at[rest % axes[axis].count];
			rest /= axes[axis].count;
		}
		if (at[AXIS_API] == API_PSYNC && at[AXIS_DEPTH] > 1)
			continue;
		sweep->points.at[sweep->points.count++] = (struct sweep_point){
			.op = at[AXIS_OP] == OP_READ ? OP_READ : OP_WRITE,
			.mixed = at[AXIS_OP] == OP_MIXED, .pattern = at[AXIS_PATTERN],
			.io = at[AXIS_IO], .api = at[AXIS_API], .bytes = at[AXIS_SIZE],
			.depth = at[AXIS_DEPTH], .threads = at[AXIS_THREADS],
			.offset_bytes = at[AXIS_OFFSET],
		};
	}
	return 0;
}

static bool list_has(const struct number_list *list, u64 value)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->at[i] == value)
			return true;
	return false;
}

/* Beside another API, psync does the points of depth 1. Alone, it must be able to do all. */
static int apis_check(const struct number_list *axes, const struct disk_set *disks)
{
	const struct number_list *apis = &axes[AXIS_API], *depths = &axes[AXIS_DEPTH];

	if (list_has(apis, API_PSYNC) &&
	    (apis->count == 1 ? list_largest(depths) > 1 : !list_has(depths, 1)))
		return error_usage("--api psync has one transfer in flight per thread. Give --depth 1, and --threads for more");
	if (!list_has(apis, API_POLL))
		return 0;
	if (axes[AXIS_IO].count > 1 || !list_has(&axes[AXIS_IO], IO_DIRECT))
		return error_usage("--api poll needs direct I/O");
	/* Without poll queues io_uring spins all the same, but the disk interrupts. */
	for (unsigned int i = 0; i < disks->count; i++)
		if (!sysfs_number(SYSFS_BLOCK "%s/queue/io_poll", disks->at[i].whole))
			return error_missing(-EOPNOTSUPP,
					     "--api poll needs poll queues, and %s has none. Load its driver with poll_queues=1, as nvme, virtio_blk and null_blk allow",
					     disks->at[i].whole);
	return disks->count ? 0 : error_missing(-EOPNOTSUPP, "--api poll needs a local disk");
}

static int sweep_plan(struct measurement *m, struct sweep_options *options)
{
	struct number_list *sizes = &options->axes[AXIS_SIZE], *modes = &options->axes[AXIS_IO];
	u64 sector = max(m->target.alignment, 512U), block = max(sector, 4 * KIB);
	struct sweep_setup *sweep = &m->setup.sweep;
	struct effort *effort = &options->effort;
	int err;

	for (unsigned int i = 0; i < modes->count; i++) {
		enum io_mode io = modes->at[i];

		err = measurement_fit_io(m, &io, options->io_given);
		if (err)
			return err;
		modes->at[i] = io;
	}
	if (!sizes->count)
		for (u64 bytes = sector; bytes <= DEFAULT_LARGEST_SIZE; bytes *= 2)
			sizes->at[sizes->count++] = bytes;
	if (!sweep->region_bytes)
		sweep->region_bytes = region_choose(options, &m->target, block);
	err = offsets_resolve(m, &options->axes[AXIS_OFFSET], block) ?:
	      apis_check(options->axes, &m->setup.environment.disks) ?:
	      points_make(sweep, options->axes) ?: matrix_check(sweep, &m->target);
	if (!err && !effort->count && !effort->time_ns)
		effort->time_ns = min(max(DEFAULT_TOTAL_NS / sweep->points.count, DEFAULT_LEAST_NS),
				      DEFAULT_MOST_NS);
	return err;
}

static int effort_settle(struct effort *effort)
{
	if (effort->count && effort->time_ns)
		return error_usage("give --count or --time, not both");
	if (!effort->repeats)
		effort->repeats = min(effort->count ?: DEFAULT_REPEATS, (u64)DEFAULT_REPEATS);
	if (effort->count && effort->count < effort->repeats)
		return error_usage("--count is shared among the repeats, so it cannot be less than --repeat");
	return 0;
}

int sweep_command(int argc, char **argv)
{
	static const char *const transfer_names[] = {
		[OP_READ] = "read", [OP_WRITE] = "write", [OP_MIXED] = "mixed"
	};
	__cleanup(measurement_free) struct measurement m = MEASUREMENT_OF(COMMAND_SWEEP);
	struct sweep_options options = { .axes = {
		[AXIS_OFFSET] = { 1, { 0 } },		[AXIS_THREADS] = { 1, { 1 } },
		[AXIS_DEPTH] = { 1, { 1 } },		[AXIS_IO] = { 1, { IO_DIRECT } },
		[AXIS_PATTERN] = { 1, { PATTERN_SEQ } }, [AXIS_OP] = { 1, { OP_READ } },
		[AXIS_API] = { 1, { API_BY_DEPTH } },
	} };
	struct number_list *axes = options.axes;
	struct sweep_setup *sweep = &m.setup.sweep;
	struct effort *effort = &options.effort;
	const struct flag flags[] = {
		FLAG_NUMBERS("sizes", "LIST", &axes[AXIS_SIZE], UNIT_SIZE, 1,
			     TARGET_MAX_TRANSFER_BYTES,
			     "bytes per transfer; the default doubles from one sector to 128k"),
		FLAG_CHOICES("op", "LIST", &axes[AXIS_OP], transfer_names,
			     "read (default), write, mixed: half of each"),
		FLAG_CHOICES("pattern", "LIST", &axes[AXIS_PATTERN], pattern_names,
			     "seq (default), random"),
		FLAG_CHOICES("io", "LIST", &axes[AXIS_IO], io_mode_names,
			     "direct (default), buffered, sync", .given = &options.io_given),
		FLAG_CHOICES("api", "LIST", &axes[AXIS_API], api_names,
			     "psync (default at depth 1), io_uring (default above it), poll"),
		FLAG_NUMBERS("depth", "LIST", &axes[AXIS_DEPTH], UNIT_COUNT, 1, GENERATOR_MAX_DEPTH,
			     "transfers in flight per thread (default 1)"),
		FLAG_NUMBERS("threads", "LIST", &axes[AXIS_THREADS], UNIT_COUNT, 1,
			     META_MAX_THREADS,
			     "threads, each with a slice of the region (default 1)"),
		FLAG("offset", "LIST", offsets_parse, &axes[AXIS_OFFSET],
		     "where the region starts, in bytes or as in 0%,100% (default 0)"),
		FLAG_SIZE("region", "SIZE", &sweep->region_bytes, 1, MAX_POSITION,
			  "how much of the target to use (default 1G, or 64M if it must be laid out)"),
		FLAG_COUNT("count", "N", &effort->count, 1, MAX_COUNT, "transfers per point"),
		FLAG_TIME("time", "TIME", &effort->time_ns, NSEC_PER_MSEC, MAX_TIME_NS,
			  "time per point; by default all take about ten seconds"),
		FLAG_COUNT("repeat", "N", &effort->repeats, 1, META_MAX_REPEATS,
			   "split each point into N interleaved repeats (default 5)"),
		FLAG_CHOICE("soak", "KIND", &sweep->soak, soak_names,
			    "also measure what an idle-priority soaker loses: cpu (default) or memory",
			    .value_is_optional = true, .constant = SOAK_CPU),
		FLAG_BUFFER(&sweep->buffer),
		FLAGS_OVERWRITE(&m),
		FLAGS_MEASUREMENT(&m),
		{}
	};
	struct operands operands;
	int err;

	sweep->buffer = BUFFER_SCATTERED;
	err = options_parse(&usage, flags, argc, argv, &operands) ?: effort_settle(effort) ?:
	      measurement_aim(&m, operands.count ? operands.at[0] : ".") ?:
	      sweep_plan(&m, &options);
	if (!err && !m.target.writable)
		text_line(stderr, PROGRAM ": %s is only read", m.target.path);
	return err ?: baseline_measure(sweep) ?: measurement_start(&m) ?:
	       measurement_finish(&m, matrix_run(sweep, &m.target, effort, m.recorder)) ?:
	       measurement_present(&m);
}
