/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything in a capture that is not an event. It is stored as JSON: the
 * setup at the start, a window whenever one closes, the outcome at the end.
 */
#ifndef DPERF_CAPTURE_META_H
#define DPERF_CAPTURE_META_H

#include "system/array.h"
#include "system/environment.h"
#include "uapi/event.h"

#define META_MAX_THREADS	256
#define META_MAX_POINTS		1024
#define META_MAX_REPEATS	10000
#define META_MAX_COSTS		128
#define META_MAX_KINDS		4
#define META_MAX_SETTINGS	16384
#define META_MAX_REGISTER_USES	64
#define SYMBOL_MAX		640

enum command { COMMAND_RUN, COMMAND_SWEEP, COMMAND_TRACE, COMMAND_WATCH };
enum detail { DETAIL_NONE, DETAIL_LIGHT, DETAIL_FULL };
/* FUNCTIONS_BEST is what the flag asks for without a value. No capture has it. */
enum function_method { FUNCTIONS_NONE, FUNCTIONS_TRACE, FUNCTIONS_SAMPLE, FUNCTIONS_BEST };
enum io_mode { IO_DIRECT, IO_SYNC, IO_BUFFERED };
/* Captures of format 1 left it to chance. */
enum buffer_layout { BUFFER_UNKNOWN, BUFFER_SCATTERED, BUFFER_CONTIGUOUS };
/* API_BY_DEPTH is psync at depth 1, and io_uring above it. */
enum api { API_BY_DEPTH, API_PSYNC, API_IO_URING, API_POLL };
enum pattern { PATTERN_SEQ, PATTERN_RANDOM };
enum soak { SOAK_NONE, SOAK_CPU, SOAK_MEMORY };
enum target_kind { TARGET_NONE, TARGET_FOLDER, TARGET_FILE, TARGET_DEVICE };

/* What a request or a call does. */
enum op {
	OP_READ = DPERF_OP_READ,
	OP_WRITE = DPERF_OP_WRITE,
	OP_FLUSH = DPERF_OP_FLUSH,	/* as a call: fsync */
	OP_DISCARD = DPERF_OP_DISCARD,
	OP_PASSTHROUGH = DPERF_OP_PASSTHROUGH,
	OP_OTHER = DPERF_OP_OTHER,
	OP_COUNT
};

extern const char *const command_names[COMMAND_WATCH + 1];
extern const char *const detail_names[DETAIL_FULL + 1];
extern const char *const function_method_names[FUNCTIONS_SAMPLE + 1];
extern const char *const declared_protocol_names[DPERF_PROTOCOL_DMA + 1];
extern const char *const io_mode_names[IO_BUFFERED + 1];
extern const char *const buffer_layout_names[BUFFER_CONTIGUOUS + 1];
extern const char *const api_names[API_POLL + 1];
extern const char *const pattern_names[PATTERN_RANDOM + 1];
extern const char *const soak_names[SOAK_MEMORY + 1];
extern const char *const target_kind_names[TARGET_DEVICE + 1];
extern const char *const op_names[OP_COUNT];

struct warning {
	char *code;
	char *message;		/* the symptom, the likely cause, and what to try */
};

struct record_spec {
	u32 bytes;
	u64 count;
};

struct run_setup {
	enum io_mode io;
	enum buffer_layout buffer;
	ARRAY(struct record_spec) records;	/* one per thread */
	bool standard;		/* the 1991 workload, unchanged */
	bool read_only;		/* there is no write phase */
	bool keep_cache;
	u64 cpu_test_ns;	/* scaled to one pass of the 1991 loops */
	double slope;		/* --slope, or NAN */
	char *system, *tester, *remarks;
};

struct sweep_point {
	enum op op;
	bool mixed;		/* with OP_WRITE: half of the transfers are reads instead */
	enum pattern pattern;
	enum io_mode io;
	enum api api;
	u32 bytes, depth, threads;
	u64 offset_bytes;
};

static inline enum api point_api(const struct sweep_point *point)
{
	return point->api ?: point->depth > 1 ? API_IO_URING : API_PSYNC;
}

static inline const char *point_op_name(const struct sweep_point *point)
{
	return point->mixed ? "mixed" : op_names[point->op];
}

/* CPU time per call without any disk: reading /dev/zero, or with 0 bytes a bare system call. */
struct baseline {
	u32 bytes;
	u64 calls, cpu_ns;
};

struct sweep_setup {
	ARRAY(struct sweep_point) points;
	ARRAY(struct baseline) baselines;
	u64 region_bytes;
	enum soak soak;
	enum buffer_layout buffer;
};

/* What the module says of itself. The recorder fills it in. */
struct probe_setup {
	u32 hooks;		/* DPERF_HOOK_* */
	u32 cpus;
	u64 ring_bytes;
	u32 pid;		/* the tool's process, as events give it */
	u32 recorder_tid;	/* its thread that drains the rings */
	struct dperf_cost costs[META_MAX_COSTS];	/* by event type, also those to come */
	struct dperf_cost paused_costs[META_MAX_COSTS];	/* of probes that stamp nothing */
	/* Those are of CPUs of kind 0. This has each CPU's kind as a digit, unless all are alike. */
	char cpu_kinds[1024];
	struct kind_costs {
		struct dperf_cost costs[META_MAX_COSTS], paused_costs[META_MAX_COSTS];
	} other_kinds[META_MAX_KINDS - 1];
};

/* A place where a file system on one of the disks is mounted. */
struct mount_setup {
	u32 device, disk;
	char *root, *target;	/* the folder of the file system, and where it is seen */
	u64 until_ns;		/* when it was unmounted or moved, or 0 */
};

struct mount_list {
	struct mount_setup *at;
	size_t count, room;
};

/* A file in sysfs or in a cgroup, which governs one kind of hold. */
struct hold_setting {
	u32 by;			/* enum dperf_hold */
	char *disk, *cgroup;	/* either may be NULL, if it is for all */
	char *name, *value;
};

struct hold_settings {
	struct hold_setting *at;
	size_t count, room;
};

struct setup {
	enum command command;
	char *version;		/* of the tool */
	char *label;		/* may be NULL, as may any text here */
	char *target;
	char *traced_command;
	enum target_kind target_kind;
	s64 started_at;		/* seconds since 1970 */
	enum detail detail;
	char *detail_reason;	/* with DETAIL_NONE: what is missing, and how to get it */
	bool no_idle;
	bool calls;		/* other programs' calls are timed, and files are named */
	struct mount_list mounts;
	bool layers;		/* all CPU is split by layer */
	enum function_method functions;
	bool samples_by_nmi;	/* rather than by a timer, which cannot strike with interrupts off */
	enum dperf_protocol protocol;	/* declared, for the requests whose own is not seen */
	struct environment environment;
	struct hold_settings hold_settings;
	struct probe_setup probe;
	struct run_setup run;
	struct sweep_setup sweep;
};

struct thread_times {
	u64 write_ns, read_ns;
};

/* Accesses to the registers of the disks' controllers, by one function. */
struct register_use {
	char *function;		/* NULL for all that have no name */
	u64 reads, writes;
};

struct register_uses {
	struct register_use *at;
	size_t count, room;
};

/*
 * A stretch of time that is measured: one repeat of the record test, one
 * repeat of a sweep's point, or all of a trace. Laying files out and warming
 * up happen between windows.
 */
struct window {
	u32 index;		/* the recorder fills in these three */
	u64 start_ns, end_ns;
	u32 repeat;
	u32 point;		/* sweep: an index into its points */
	u64 transfers, bytes;
	u64 user_ns, system_ns;	/* of the workload's threads, as time(1) would say */
	s64 soaked_ns;		/* CPU time that the soakers lost, or -1 */
	u64 read_bytes;		/* that the workload asked for */
	s64 disk_read_bytes;	/* of those, fetched from storage by the kernel's count, or -1 */
	ARRAY(struct thread_times) threads;	/* run */
	struct register_uses registers;		/* empty if they were not counted */
};

struct outcome {
	u64 lost_events, missed_probes;
	ARRAY(struct warning) warnings;
	struct mount_list mounts;	/* if they changed: all, in place of the setup's */
	struct hold_settings hold_settings;	/* at the end; the reader adds them to the setup's */
};

struct meta {
	struct setup setup;
	ARRAY(struct window) windows;
	ARRAY(char *) functions;	/* by id: "name", or "name [module]" */
	struct outcome outcome;
};

/* Each returns JSON text to free(), or NULL with the error set. */
char *setup_encode(const struct setup *setup);
char *window_encode(const struct window *window);
char *outcome_encode(const struct outcome *outcome);

/*
 * Each fills in a zeroed struct from untrusted text, checks every range and
 * index within it, and returns -EBADMSG for damage. Free it either way.
 */
int setup_decode(struct setup *setup, const char *text, size_t len);
int window_decode(struct window *window, const struct setup *setup, const char *text, size_t len);
int outcome_decode(struct outcome *outcome, const char *text, size_t len);

/* For reports: null for what is not known, and members by name. @text makes each string. */
struct json_object *environment_to_json(const struct environment *environment,
					struct json_object *(*text)(const char *text));

int __printf(3, 4) outcome_warn(struct outcome *outcome, const char *code, const char *fmt, ...);

void setup_free(struct setup *setup);
void window_free(struct window *window);
void outcome_free(struct outcome *outcome);
void meta_free(struct meta *meta);

#endif /* DPERF_CAPTURE_META_H */
