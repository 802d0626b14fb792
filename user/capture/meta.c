// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "capture/format.h"
#include "capture/meta.h"
#include "capture/meta_field.h"
#include "system/error.h"

const char *const command_names[] = { "run", "sweep", "trace", "watch" };
const char *const detail_names[] = { "none", "light", "full" };
const char *const function_method_names[] = { NULL, "trace", "sample" };
const char *const declared_protocol_names[] = {
	[DPERF_PROTOCOL_PIO] = "pio", [DPERF_PROTOCOL_DMA] = "dma"
};
const char *const io_mode_names[] = { "direct", "sync", "buffered" };
const char *const buffer_layout_names[] = { NULL, "scattered", "contiguous" };
const char *const api_names[] = { NULL, "psync", "io_uring", "poll" };
const char *const pattern_names[] = { "seq", "random" };
const char *const soak_names[] = { "none", "cpu", "memory" };
const char *const target_kind_names[] = { "none", "folder", "file", "device" };
const char *const op_names[] = { "read", "write", "flush", "discard", "passthrough", "other" };

/* Room for any real figure, and for sums of a few without overflow. */
#define LARGE		(1ULL << 60)
#define YEAR_9999	253370764800ULL
#define MAX_BASELINES	1024
#define MAX_WARNINGS	1024

/* Each row is about a member of the struct that OF names at that point. */
#define MEMBER(member)	(((OF *)0)->member)
#define ROW(member, kind_, ...)							\
	{ .key = #member, .kind = kind_, .offset = offsetof(OF, member),	\
	  .size = sizeof(MEMBER(member)), __VA_ARGS__ }

#define BOOL(member)		ROW(member, FIELD_BOOL)
#define RANGE(member, a, b)	ROW(member, FIELD_NUMBER, .least = a, .most = b)
#define NUMBER(member)		RANGE(member, 0, LARGE)
#define IF_KNOWN(member)	ROW(member, FIELD_NUMBER, .most = LARGE, .zero_is_null = true)
#define OPTIONAL(member)	ROW(member, FIELD_OPTIONAL, .most = LARGE)
#define ENUM(member, n)		ROW(member, FIELD_ENUM, .names = n, .most = ARRAY_SIZE(n) - 1)
#define CHARS(member)		ROW(member, FIELD_CHARS)
#define STRING(member)		ROW(member, FIELD_STRING)
#define STRUCT(member, f)	ROW(member, FIELD_STRUCT, .fields = f)
#define LIST(member, f, n)							\
	{ .key = #member, .kind = FIELD_ARRAY, .offset = offsetof(OF, member),	\
	  .size = sizeof(*MEMBER(member).at), .fields = f, .most = n }
#define INLINE(key_, member, f, count)						\
	{ .key = key_, .kind = FIELD_INLINE, .offset = offsetof(OF, member),	\
	  .size = sizeof(*MEMBER(member)), .fields = f,				\
	  .most = ARRAY_SIZE(MEMBER(member)), .count_offset = count }

#define OF struct disk
static const struct field disk_fields[] = {
	CHARS(name), CHARS(whole), CHARS(head), NUMBER(major), NUMBER(minor), NUMBER(partition),
	RANGE(start_sector, 0, LARGE >> 9), RANGE(sectors, 0, LARGE >> 9), IF_KNOWN(sector_bytes),
	BOOL(bio_based), BOOL(rotational),
	{ .key = "members", .kind = FIELD_DISKS, .offset = offsetof(OF, below) }, CHARS(driver),
	CHARS(model), CHARS(scheduler), CHARS(write_cache), CHARS(transfer_mode),
	CHARS(controller), ENUM(iommu, iommu_mode_names), IF_KNOWN(max_segment_bytes), {}
};
#undef OF

#define OF struct setting
static const struct field setting_fields[] = {
	ROW(name, FIELD_STRING, .least = 1), STRING(value), {}
};
#undef OF

#define OF struct environment
static const struct field environment_fields[] = {
	CHARS(kernel), CHARS(architecture), CHARS(cpu), IF_KNOWN(cpus), IF_KNOWN(cpu_hz),
	CHARS(governor), CHARS(idle_states), CHARS(clock_source), CHARS(virtualisation),
	CHARS(file_system), INLINE("disks", disks.at, disk_fields, offsetof(OF, disks.count)),
	IF_KNOWN(page_bytes), CHARS(huge_pages), LIST(mitigations, setting_fields, META_MAX_SETTINGS),
	LIST(modules, setting_fields, META_MAX_SETTINGS),
	LIST(parameters, setting_fields, META_MAX_SETTINGS),
	LIST(kernel_arguments, setting_fields, META_MAX_SETTINGS),
	LIST(queue_settings, setting_fields, META_MAX_SETTINGS), {}
};
#undef OF

#define OF struct dperf_cost
static const struct field cost_fields[] = {
	RANGE(before_ns, 0, NSEC_PER_SEC), RANGE(after_ns, 0, NSEC_PER_SEC), {}
};
#undef OF

#define OF struct kind_costs
static const struct field kind_fields[] = {
	INLINE("costs", costs, cost_fields, FIELD_NO_COUNT),
	INLINE("paused_costs", paused_costs, cost_fields, FIELD_NO_COUNT), {}
};
#undef OF

#define OF struct probe_setup
static const struct field probe_fields[] = {
	NUMBER(hooks), RANGE(cpus, 0, STREAM_MAX_CPUS), NUMBER(ring_bytes), NUMBER(pid),
	NUMBER(recorder_tid), INLINE("costs", costs, cost_fields, FIELD_NO_COUNT),
	INLINE("paused_costs", paused_costs, cost_fields, FIELD_NO_COUNT), CHARS(cpu_kinds),
	INLINE("other_kinds", other_kinds, kind_fields, FIELD_NO_COUNT), {}
};
#undef OF

#define OF struct record_spec
static const struct field record_fields[] = {
	RANGE(bytes, 1, UINT32_MAX), RANGE(count, 1, UINT32_MAX), {}
};
#undef OF

#define OF struct run_setup
static const struct field run_fields[] = {
	ENUM(io, io_mode_names), LIST(records, record_fields, META_MAX_THREADS), BOOL(standard),
	BOOL(read_only), BOOL(keep_cache), NUMBER(cpu_test_ns),
	ROW(slope, FIELD_REAL, .most = LARGE), STRING(system), STRING(tester), STRING(remarks),
	ENUM(buffer, buffer_layout_names), {}
};
#undef OF

#define OF struct sweep_point
static const struct field point_fields[] = {
	ROW(op, FIELD_ENUM, .names = op_names, .most = OP_WRITE), ENUM(pattern, pattern_names),
	ENUM(io, io_mode_names), RANGE(bytes, 1, UINT32_MAX), RANGE(depth, 1, UINT16_MAX),
	RANGE(threads, 1, META_MAX_THREADS), NUMBER(offset_bytes), BOOL(mixed),
	ENUM(api, api_names), {}
};
#undef OF

#define OF struct baseline
static const struct field baseline_fields[] = {
	NUMBER(bytes), RANGE(calls, 1, LARGE), NUMBER(cpu_ns), {}
};
#undef OF

#define OF struct sweep_setup
static const struct field sweep_fields[] = {
	LIST(points, point_fields, META_MAX_POINTS),
	LIST(baselines, baseline_fields, MAX_BASELINES),
	NUMBER(region_bytes), ENUM(soak, soak_names), ENUM(buffer, buffer_layout_names), {}
};
#undef OF

#define OF struct mount_setup
static const struct field mount_fields[] = {
	NUMBER(device), RANGE(disk, 0, DPERF_MAX_DISKS - 1), ROW(root, FIELD_STRING, .least = 1),
	ROW(target, FIELD_STRING, .least = 1), NUMBER(until_ns), {}
};
#undef OF

#define OF struct hold_setting
static const struct field hold_setting_fields[] = {
	RANGE(by, 0, UINT8_MAX), STRING(disk), STRING(cgroup), ROW(name, FIELD_STRING, .least = 1),
	ROW(value, FIELD_STRING, .least = 1), {}
};
#undef OF

#define OF struct setup
static const struct field setup_fields[] = {
	ENUM(command, command_names), STRING(version), STRING(label), STRING(target),
	STRING(traced_command), ENUM(target_kind, target_kind_names),
	RANGE(started_at, 0, YEAR_9999), ENUM(detail, detail_names), STRING(detail_reason),
	BOOL(no_idle), STRUCT(environment, environment_fields), STRUCT(probe, probe_fields),
	ENUM(functions, function_method_names), BOOL(samples_by_nmi), BOOL(layers),
	ENUM(protocol, declared_protocol_names), BOOL(calls),
	LIST(mounts, mount_fields, DPERF_MAX_FILE_SYSTEMS),
	LIST(hold_settings, hold_setting_fields, META_MAX_SETTINGS),
	STRUCT(run, run_fields), STRUCT(sweep, sweep_fields), {}
};
#undef OF

#define OF struct thread_times
static const struct field thread_fields[] = { NUMBER(write_ns), NUMBER(read_ns), {} };
#undef OF

#define OF struct register_use
static const struct field register_fields[] = { STRING(function), NUMBER(reads), NUMBER(writes), {} };
#undef OF

#define OF struct window
static const struct field window_fields[] = {
	NUMBER(index), NUMBER(start_ns), NUMBER(end_ns), RANGE(repeat, 0, META_MAX_REPEATS - 1),
	NUMBER(point), NUMBER(transfers), NUMBER(bytes), NUMBER(user_ns), NUMBER(system_ns),
	OPTIONAL(soaked_ns), NUMBER(read_bytes), OPTIONAL(disk_read_bytes),
	LIST(registers, register_fields, META_MAX_REGISTER_USES),
	LIST(threads, thread_fields, META_MAX_THREADS), {}
};
#undef OF

#define OF struct warning
static const struct field warning_fields[] = {
	ROW(code, FIELD_STRING, .least = 1), ROW(message, FIELD_STRING, .least = 1), {}
};
#undef OF

#define OF struct outcome
static const struct field outcome_fields[] = {
	NUMBER(lost_events), NUMBER(missed_probes), LIST(warnings, warning_fields, MAX_WARNINGS),
	LIST(hold_settings, hold_setting_fields, META_MAX_SETTINGS),
	LIST(mounts, mount_fields, DPERF_MAX_FILE_SYSTEMS), {}
};
#undef OF

/* Users' text is stored byte for byte, be it UTF-8 or not. Each report escapes it. */
static char *encode(const struct field *fields, const void *from)
{
	struct json_object *object = fields_encode(fields, from, json_object_new_string);
	const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
	char *copy = object && text ? strdup(text) : NULL;

	json_object_put(object);
	if (!copy)
		error_nomem();
	return copy;
}

static int decode(const struct field *fields, void *to, const char *text, size_t len)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *object;
	int err;

	if (!tokener)
		return error_nomem();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	object = json_tokener_parse_ex(tokener, text, min_t(size_t, len, INT_MAX));
	if (object && json_tokener_get_parse_end(tokener) != len)
		err = error_set(-EBADMSG, "something follows the JSON");
	else
		err = fields_decode(fields, to, object);
	json_object_put(object);
	json_tokener_free(tokener);
	return err;
}

char *setup_encode(const struct setup *setup)
{
	return encode(setup_fields, setup);
}

char *window_encode(const struct window *window)
{
	return encode(window_fields, window);
}

char *outcome_encode(const struct outcome *outcome)
{
	return encode(outcome_fields, outcome);
}

static bool lies_only_on(const struct disk *disk, const struct disk_mask *disks)
{
	disk_mask_for_each(member, &disk->below)
		if (!disk_mask_has(disks, member))
			return false;
	return true;
}

/* Peels off the disks that have nothing left below them: a loop, or a stray member, remains. */
static bool stacks_are_sound(const struct disk_set *disks)
{
	struct disk_mask peeled = {};
	unsigned int count = 0;

	for (unsigned int round = 0; round < disks->count; round++) {
		for (unsigned int i = 0; i < disks->count; i++) {
			if (disk_mask_has(&peeled, i) || !lies_only_on(&disks->at[i], &peeled))
				continue;
			disk_mask_set(&peeled, i);
			count++;
		}
	}
	return count == disks->count;
}

int setup_decode(struct setup *setup, const char *text, size_t len)
{
	int err = decode(setup_fields, setup, text, len);

	if (!err && !stacks_are_sound(&setup->environment.disks))
		err = error_set(-EBADMSG, "a disk lies on itself, or on one that is not there");
	return err ? error_prefix(err, "its setup") : 0;
}

int window_decode(struct window *window, const struct setup *setup, const char *text, size_t len)
{
	int err = decode(window_fields, window, text, len);

	if (err)
		return error_prefix(err, "a window");
	if (window->end_ns < window->start_ns)
		return error_set(-EBADMSG, "a window ends before it starts");
	if (window->point >= (setup->command == COMMAND_SWEEP ? setup->sweep.points.count : 1))
		return error_set(-EBADMSG, "a window belongs to no point of a sweep");
	if (window->threads.count && window->threads.count != setup->run.records.count)
		return error_set(-EBADMSG, "a window has the wrong number of threads");
	return 0;
}

int outcome_decode(struct outcome *outcome, const char *text, size_t len)
{
	int err = decode(outcome_fields, outcome, text, len);

	return err ? error_prefix(err, "its outcome") : 0;
}

struct json_object *environment_to_json(const struct environment *environment,
					struct json_object *(*text)(const char *text))
{
	struct json_object *object = fields_encode(environment_fields, environment, text);
	struct json_object *list = json_object_object_get(object, "disks");
	const struct disk_set *disks = &environment->disks;

	for (unsigned int i = 0; object && i < disks->count; i++) {
		struct json_object *names = json_object_new_array();

		for (unsigned int member = 0; names && member < disks->count; member++)
			if (disk_has_member(&disks->at[i], member))
				json_object_array_add(names, text(disks->at[member].name));
		json_object_object_add(json_object_array_get_idx(list, i), "members", names);
	}
	return object;
}

int outcome_warn(struct outcome *outcome, const char *code, const char *fmt, ...)
{
	struct warning *warning = array_add(&outcome->warnings);
	va_list args;

	if (!warning)
		return -ENOMEM;
	va_start(args, fmt);
	if (vasprintf(&warning->message, fmt, args) < 0)
		warning->message = NULL;
	va_end(args);
	warning->code = strdup(code);
	if (warning->code && warning->message)
		return 0;
	fields_free(warning_fields, warning);
	outcome->warnings.count--;
	return error_nomem();
}

void setup_free(struct setup *setup)
{
	fields_free(setup_fields, setup);
}

void window_free(struct window *window)
{
	fields_free(window_fields, window);
}

void outcome_free(struct outcome *outcome)
{
	fields_free(outcome_fields, outcome);
}

void meta_free(struct meta *meta)
{
	setup_free(&meta->setup);
	array_for_each(window, &meta->windows)
		window_free(window);
	array_free(&meta->windows);
	array_for_each(name, &meta->functions)
		free(*name);
	array_free(&meta->functions);
	outcome_free(&meta->outcome);
}
