// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "capture/format.h"
#include "capture/ring_size.h"
#include "capture/sample_cost.h"
#include "capture/sampler.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

/* About 10,000 samples a second, at periods that no workload is likely to share. */
#define PERIOD_NS	100003
#define PERIOD_CYCLES	300007
#define BUFFER_PAGES	128
#define MAX_CHAIN	PERF_MAX_STACK_DEPTH
#define RECENT_OFFSETS	128
#define LEAST_LATE_NS	150
#define CPU_FOLDER	"/sys/devices/system/cpu/cpu%u"

/* On arm64 a function without a frame has its caller only in the link register, x30. */
#ifdef __aarch64__
#define LINK_REGISTER	(1ULL << 30)
#else
#define LINK_REGISTER	0ULL
#endif

/* What event_open() asks for. With a link register, the chain is followed by an ABI and by that. */
struct perf_sample {
	struct perf_event_header header;
	u64 time;
	u64 count;
	u64 chain[MAX_CHAIN + PERF_MAX_CONTEXTS_PER_STACK + 2];
};

struct sample {
	u64 time;
	struct known_address *at;
	struct ev_sample event;
};

struct perf_buffer {
	struct perf_event_mmap_page *page;	/* NULL while its CPU is offline */
	u16 cpu;
	ino_t incarnation;
	/* A timer falls due at whole periods from its first sample, give or take these. */
	u64 first_ns, nr_offsets;
	s32 offsets[RECENT_OFFSETS];
};

struct sampler {
	struct symbols *symbols;
	bool nmi;
	struct sample_cost cost;
	size_t buffer_bytes;
	u64 uevents;		/* the kernel's count, when the CPUs were last looked at */
	ARRAY(char *) routines;	/* the names of the traced disks' submit and poll routines */
	ARRAY(struct perf_buffer) buffers;
	ARRAY(struct sample) samples;
};

/*
 * Functions that call a driver's entry points. An activity's stack begins below the innermost.
 * Before Linux 5.16, the trampoline of the submit routine's kretprobe stands in for its caller.
 */
static const char *const dispatchers[] = {
	"blk_mq_dispatch_*", "*blk_mq_*issue_direct*", "*blk_mq_flush_*list*", "blk_hctx_poll*",
	"blk_mq_poll*", "__handle_irq_event_percpu", "irq_thread", "__hrtimer_run_queues",
	"call_timer_fn", "handle_softirqs", "__do_softirq", "process_one_work",
	"process_scheduled_works", "kthread", "kretprobe_trampoline", NULL
};

/* dperf's own probes, which driver CPU leaves out, and a CPU with nothing to do. */
static const char *const unwanted[] = {
	"* \\[dperf\\]", "*kprobe*", "*kretprobe*", "*rethook*", "ftrace_*",
	"trampoline_*handler", NULL
};

static const char *const idle[] = { "*_idle*", "cpuidle_*", "*safe_halt", NULL };

/* These only turn interrupts on again, so a timer that fires in one is late, if by little. */
static const char *const unmaskers[] = {
	"*unlock_irq*", "*irq_enable*", "*irq_restore*", "finish_task_switch*", NULL
};

static const char *const completers[] = {
	"blk_update_request*", "blk_mq_end_request_batch*", "bio_endio*", NULL
};

/* With a @cpu of -1, for the calling thread. */
static int event_open(bool nmi, int cpu)
{
	struct perf_event_attr attr = {
		.type = nmi ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = nmi ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = nmi ? PERIOD_CYCLES : PERIOD_NS,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
			       (LINK_REGISTER ? PERF_SAMPLE_REGS_INTR : 0),
		.sample_regs_intr = LINK_REGISTER,
		.exclude_user = 1,
		.exclude_callchain_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	return syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool sampler_has_nmi(void)
{
	int fd __autoclose = event_open(true, sched_getcpu());

#ifdef __x86_64__
	return fd >= 0;
#else
	char line[4096] = "";

	sysfs_text(line, sizeof(line), "/proc/cmdline");
	return fd >= 0 && strstr(line, "irqchip.gicv3_pseudo_nmi=1");
#endif
}

/* 0 while the CPU is offline, and a new number each time that it comes online. */
static ino_t cpu_incarnation(u16 cpu)
{
	struct stat folder;
	char path[64];

	snprintf(path, sizeof(path), CPU_FOLDER "/topology", cpu);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

static void buffer_close(const struct sampler *sampler, struct perf_buffer *buffer)
{
	if (buffer->page)
		munmap(buffer->page, sampler->buffer_bytes);
	*buffer = (struct perf_buffer) { .cpu = buffer->cpu };
}

/* The mapping alone keeps the event open, and a child does not inherit it. */
static int buffer_open(const struct sampler *sampler, struct perf_buffer *buffer)
{
	int fd __autoclose = -1;
	char online[4] = "";
	void *map;

	/* This read waits for a CPU that is on its way. An event opened meanwhile never fires. */
	sysfs_text(online, sizeof(online), CPU_FOLDER "/online", buffer->cpu);
	if (*online == '0')
		return 0;
	buffer->incarnation = cpu_incarnation(buffer->cpu);
	fd = event_open(sampler->nmi, buffer->cpu);
	if (fd < 0 && errno == ENODEV)
		return 0;
	if (fd < 0)
		return error_missing(-errno, "cannot sample CPU %u with perf events: %s; %s",
				     buffer->cpu, strerror(errno), "try --functions=trace");
	map = mmap(NULL, sampler->buffer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		return error_errno("cannot map the samples of CPU %u", buffer->cpu);
	buffer->page = map;
	return 0;
}

/* A CPU that goes offline loses its event for good. One that comes online sends a uevent. */
static int cpus_follow(struct sampler *sampler)
{
	u64 uevents = sysfs_number("/sys/kernel/uevent_seqnum");
	int err = 0;

	if (uevents == sampler->uevents)
		return 0;
	sampler->uevents = uevents;
	array_for_each(buffer, &sampler->buffers) {
		if (err || (buffer->page && buffer->incarnation == cpu_incarnation(buffer->cpu)))
			continue;
		buffer_close(sampler, buffer);
		err = buffer_open(sampler, buffer);
	}
	return err;
}

static int routines_fetch(struct sampler *sampler)
{
	char name[SYMBOL_MAX], **routine;
	int ret;

	while ((ret = module_name_routine(sampler->symbols->module, sampler->routines.count,
					  name)) > 0) {
		routine = array_add(&sampler->routines);
		if (!routine || text_keep(routine, name))
			return error_nomem();
	}
	return ret;
}

static bool is_routine(const struct sampler *sampler, const char *name)
{
	array_for_each(routine, &sampler->routines)
		if (!strcmp(*routine, name))
			return true;
	return false;
}

int sampler_start(struct sampler **out, struct symbols *symbols, u32 cpus, bool nmi)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	u64 page_bytes = sysconf(_SC_PAGESIZE);
	int err;

	if (!sampler)
		return error_nomem();
	sampler->symbols = symbols;
	sampler->nmi = nmi;
	if (nmi) {
		int fd __autoclose = event_open(true, -1);

		sampler->cost = sample_cost_measure(fd);
	}
	sampler->buffer_bytes = page_bytes + min(BUFFER_PAGES * page_bytes, ring_size_choose(0));
	sampler->uevents = UINT64_MAX;
	/* If samples cannot be named, that shows now. */
	err = symbols_find(symbols, 1, &(struct known_address *) { NULL }) ?: routines_fetch(sampler);
	for (u32 cpu = 0; !err && cpu < cpus; cpu++) {
		if (array_add(&sampler->buffers))
			sampler->buffers.at[cpu].cpu = cpu;
		else
			err = -ENOMEM;
	}
	err = err ?: cpus_follow(sampler);
	if (err)
		sampler_close(sampler);
	else
		*out = sampler;
	return err;
}

/*
 * Fills @frames with the sampled address, and then with where each function returns to. The link
 * register adds a caller unless the chain has it, or it is left over from a call that has returned.
 */
static int frames_find(struct sampler *sampler, const struct perf_sample *raw,
		       struct known_address *frames[MAX_CHAIN + 1])
{
	size_t length = min_t(u64, raw->count, ARRAY_SIZE(raw->chain) - 2);
	u64 link = LINK_REGISTER && raw->chain[length] ? raw->chain[length + 1] : 0;
	int count = 0, err = 0;

	for (size_t i = 0; !err && i < length && count < MAX_CHAIN; i++) {
		if (raw->chain[i] >= PERF_CONTEXT_MAX)
			continue;
		if (count == 1 && link && link != raw->chain[i]) {
			err = symbols_find(sampler->symbols, link, &frames[1]);
			count += !err && frames[1]->id != frames[0]->id;
		}
		err = err ?: symbols_find(sampler->symbols, raw->chain[i], &frames[count++]);
	}
	return err ?: count;
}

/*
 * A stack ends with the outermost of the disks' own routines, if it has one: an unwinder may skip
 * that routine's caller, or go astray beyond its kretprobe.
 */
static int sample_add(struct sampler *sampler, u16 cpu, const struct perf_sample *raw)
{
	struct known_address *frames[MAX_CHAIN + 1];
	int count = frames_find(sampler, raw, frames);
	size_t depth = 0, routine_depth = 0;
	u16 functions[MAX_CHAIN + 1];
	u8 flags = 0, routine_flags = 0;
	struct sample *sample;

	/* Without a caller, the unwinder has failed, and the function may as well be a probe's. */
	if (count <= 1 || !frames[0]->id)
		return min(count, 0);
	for (int i = 0; i < count; i++) {
		const char *name = sampler->symbols->names.at[frames[i]->id];
		bool is_unwanted = text_matches(name, unwanted);

		if (!frames[i]->id)
			continue;
		if (!i && (is_unwanted || text_matches(name, idle)))
			return 0;
		if (text_matches(name, dispatchers) || (is_unwanted && routine_depth))
			break;
		if (is_unwanted)
			return 0;
		if (!i && !sampler->nmi && text_matches(name, unmaskers))
			flags |= SAMPLE_MASKED;
		else
			functions[depth++] = frames[i]->id;
		if (text_matches(name, completers))
			flags |= SAMPLE_IN_CALLBACK;
		if (is_routine(sampler, name)) {
			routine_depth = depth;
			routine_flags = flags;
		}
	}
	if (routine_depth) {
		depth = routine_depth;
		flags = routine_flags;
	}

	sample = array_add(&sampler->samples);
	if (!sample)
		return -ENOMEM;
	sample->time = raw->time;
	sample->at = frames[0];
	sample->event.head = DPERF_HEAD(EV_SAMPLE, flags, raw->time);
	sample->event.cpu = cpu;
	while (depth && sample->event.depth < SAMPLE_MAX_DEPTH)
		sample->event.functions[sample->event.depth++] = functions[--depth];
	return 0;
}

/* A sample that is of no use has taken its time all the same. */
static int sample_take(struct sampler *sampler, u16 cpu, const struct perf_sample *raw)
{
	size_t index = sampler->samples.count;
	int err = sample_add(sampler, cpu, raw);

	if (err || !sampler->nmi)
		return err;
	if (index == sampler->samples.count) {
		if (!array_add(&sampler->samples))
			return -ENOMEM;
		sampler->samples.at[index] = (struct sample) {
			.time = raw->time,
			.event = { DPERF_HEAD(EV_SAMPLE, SAMPLE_COST_ONLY, raw->time), cpu },
		};
	}
	sampler->samples.at[index].event.cost_ns = sample_cost_ns(&sampler->cost, raw->count);
	return 0;
}

/* A record can wrap around the end of the buffer. */
static void buffer_copy(const struct perf_event_mmap_page *page, u64 position, void *to,
			size_t bytes)
{
	const u8 *data = (const u8 *)page + page->data_offset;
	size_t offset = position % page->data_size;
	size_t first = min_t(size_t, bytes, page->data_size - offset);

	memcpy(mempcpy(to, data + offset, first), data, bytes - first);
}

static int buffer_read(struct sampler *sampler, const struct perf_buffer *buffer)
{
	struct perf_event_mmap_page *page = buffer->page;
	/* Pairs with the kernel's barrier before it stores data_head. */
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	struct perf_sample raw;
	int err = 0;

	for (u64 tail = page->data_tail; !err && tail < head; tail += raw.header.size) {
		buffer_copy(page, tail, &raw.header, sizeof(raw.header));
		if (raw.header.type != PERF_RECORD_SAMPLE)
			continue;
		buffer_copy(page, tail, &raw, min_t(size_t, raw.header.size, sizeof(raw)));
		err = sample_take(sampler, buffer->cpu, &raw);
	}
	/* Pairs with the kernel's load of data_tail, before it writes there again. */
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	return err;
}

static s32 offset_of(const struct perf_buffer *buffer, u64 time)
{
	return (time - buffer->first_ns + PERIOD_NS / 2) % PERIOD_NS;
}

static int offset_compare(const void *left, const void *right)
{
	return *(const s32 *)left - *(const s32 *)right;
}

/*
 * A timer that falls due while interrupts are off fires in whatever turns them on
 * again. It shows by being later than the usual ones, by more than those vary.
 * Where most samples are late, the others have only had less to wait.
 */
static void mark_late(struct perf_buffer *buffer, struct sample *samples, size_t count)
{
	s32 sorted[RECENT_OFFSETS], usual, limit;
	size_t known;

	buffer->first_ns = buffer->first_ns ?: samples->time;
	for (size_t i = 0; i < count; i++)
		buffer->offsets[buffer->nr_offsets++ % RECENT_OFFSETS] = offset_of(buffer,
										   samples[i].time);
	known = min_t(u64, buffer->nr_offsets, RECENT_OFFSETS);
	qsort(memcpy(sorted, buffer->offsets, sizeof(sorted)), known, sizeof(*sorted),
	      offset_compare);
	usual = sorted[known / 4];
	limit = usual + 4 * (usual - sorted[known / 10]) + LEAST_LATE_NS;
	for (size_t i = 0; i < count; i++)
		samples[i].at->lateness += offset_of(buffer, samples[i].time) > limit ? 1 : -1;
	for (size_t i = 0; i < count; i++) {
		if (offset_of(buffer, samples[i].time) > limit || samples[i].at->lateness > 0)
			samples[i].event.head |= DPERF_HEAD(0, SAMPLE_MASKED, 0);
	}
}

static int sample_compare(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

int sampler_drain(struct sampler *sampler, u64 time, ring_consumer consume, void *context)
{
	struct ev_sample chunk[FORMAT_MAX_EVENTS_BYTES / sizeof(struct ev_sample)];
	struct sample *samples;
	size_t done = 0, count;
	int err = 0;

	array_for_each(buffer, &sampler->buffers) {
		size_t first = sampler->samples.count;

		if (!err && buffer->page)
			err = buffer_read(sampler, buffer);
		if (!sampler->nmi && sampler->samples.count > first)
			mark_late(buffer, sampler->samples.at + first, sampler->samples.count - first);
	}
	err = err ?: cpus_follow(sampler);
	samples = sampler->samples.at;
	if (err || !samples)
		return err;

	qsort(samples, sampler->samples.count, sizeof(*samples), sample_compare);
	do {
		for (count = 0; count < ARRAY_SIZE(chunk) && done < sampler->samples.count &&
				samples[done].time < time; count++)
			chunk[count] = samples[done++].event;
		err = count ? consume(context, STREAM_SAMPLES, chunk, count * sizeof(*chunk)) : 0;
	} while (count && !err);
	sampler->samples.count -= done;
	memmove(samples, samples + done, sampler->samples.count * sizeof(*samples));
	return err;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	array_for_each(buffer, &sampler->buffers)
		buffer_close(sampler, buffer);
	array_for_each(routine, &sampler->routines)
		free(*routine);
	array_free(&sampler->routines);
	array_free(&sampler->buffers);
	array_free(&sampler->samples);
	free(sampler);
}
