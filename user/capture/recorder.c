// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "capture/counter.h"
#include "capture/file.h"
#include "capture/recorder.h"
#include "capture/registers.h"
#include "capture/sampler.h"
#include "system/error.h"
#include "system/room.h"

/*
 * The rings are visited on a timer, so that no probe ever has to wake a task.
 * A ring of the default size takes the events of 50,000 requests and more.
 */
#define ROUND_NS	(20 * NSEC_PER_MSEC)
#define PRESENCE_NS	(250 * NSEC_PER_MSEC)
#define WRITE_OUT_NS	(2 * NSEC_PER_SEC)

/* Kept free for the last window and the outcome. */
#define CLOSING_BYTES	(16U << 10)

struct recorder {
	struct setup *setup;
	struct module *module;		/* NULL with DETAIL_NONE */
	pthread_t thread;
	atomic_bool ended;
	struct call_log *control;
	u32 windows;
	u64 window_start;
	bool window_prepared;
	struct sampler *sampler;	/* with --functions=sample */
	struct symbols symbols;
	struct register_counter *registers;	/* or NULL */

	pthread_mutex_t lock;		/* of the file, and all below */
	pthread_cond_t changed;
	int fd;
	bool ready, stopping;
	bool drained;			/* something has been, in this round */
	struct call_log *logs[META_MAX_THREADS];
	unsigned int nr_logs;
	u64 max_bytes;
	struct room file_room;
	s64 room;			/* for this round */
	u64 whole_until;		/* the start of the last round that is in the file */
	bool is_full;
	bool out_of_room;		/* file_room set the bound, not max_bytes */
	const struct disk *vanished;
	int err;
	struct error error;
};

/* The first failure is kept. Nothing is written after it, so the file ends where it struck. */
static int note(struct recorder *recorder, int err)
{
	if (err && !recorder->err) {
		recorder->err = err;
		recorder->error = *error_last();
		recorder->ended = true;
	}
	return recorder->err;
}

static int failure(const struct recorder *recorder)
{
	if (recorder->err)
		*error_last() = recorder->error;
	return recorder->err;
}

static int write_events(void *context, unsigned int stream, const void *data, size_t bytes)
{
	struct recorder *recorder = context;

	recorder->drained = true;
	recorder->room -= sizeof(struct chunk_header) + bytes;
	if (recorder->room < 0)
		return 0;
	return recorder->err ?: file_write_chunk(recorder->fd, CHUNK_EVENTS, stream, data, bytes);
}

/* A name is saved before the round that may use it ends, and while its module is still there. */
static int write_functions(struct recorder *recorder, u64 time)
{
	int err = recorder->sampler ?
		  sampler_drain(recorder->sampler, time, write_events, recorder) :
		  recorder->drained ? symbols_fetch_traced(&recorder->symbols) : 0;

	return err ?: recorder->err ?: symbols_save(&recorder->symbols, recorder->fd);
}

/* How many more bytes of events the file may take. */
static s64 room_find(struct recorder *recorder, u64 size)
{
	s64 allowed = recorder->max_bytes - size, left;

	if (recorder->is_full)
		return -1;
	left = room_left(&recorder->file_room, size);
	recorder->out_of_room = left < allowed;
	return min(allowed, left) - CLOSING_BYTES;
}

static const char *room_lacked(const struct recorder *recorder)
{
	if (!recorder->is_full || !recorder->out_of_room)
		return NULL;
	return recorder->file_room.memory_binds ? "it is kept in memory, which is running short" :
						  "its file system is nearly full";
}

/* A round that does not fit is taken back whole, so that no CPU's events go on beyond another's. */
static int round_take_back(struct recorder *recorder, u64 size)
{
	recorder->is_full = true;
	recorder->ended = true;
	if (ftruncate(recorder->fd, size) || lseek(recorder->fd, size, SEEK_SET) < 0)
		return error_errno("cannot write the capture");
	return 0;
}

static void write_round(struct recorder *recorder)
{
	struct round round = { .start_ns = clock_now() };
	u64 size = lseek(recorder->fd, 0, SEEK_CUR);
	s64 room = room_find(recorder, size);

	recorder->room = room;
	recorder->drained = false;
	if (recorder->module)
		note(recorder, module_drain(recorder->module, write_events, recorder));
	note(recorder, ring_drain(&recorder->control->ring, STREAM_CONTROL, write_events,
				  recorder));
	for (unsigned int i = 0; i < recorder->nr_logs; i++) {
		if (recorder->logs[i])
			note(recorder, ring_drain(&recorder->logs[i]->ring, STREAM_THREAD(i),
						  write_events, recorder));
	}
	if (recorder->setup->functions && recorder->room >= 0)
		note(recorder, write_functions(recorder, round.start_ns));
	round.end_ns = clock_now();
	if (recorder->is_full)
		return;
	if (recorder->room < 0 || lseek(recorder->fd, 0, SEEK_CUR) - (s64)size > room) {
		note(recorder, round_take_back(recorder, size));
		return;
	}
	recorder->whole_until = round.start_ns;
	if (recorder->drained && !recorder->err)
		note(recorder, file_write_chunk(recorder->fd, CHUNK_ROUND, 0, &round,
						sizeof(round)));
}

static void check_presence(struct recorder *recorder)
{
	if (recorder->module && !recorder->vanished)
		recorder->vanished = disk_set_vanished(&recorder->setup->environment.disks);
	if (recorder->vanished)
		recorder->ended = true;
}

static void keep_draining(struct recorder *recorder)
{
	u64 checked = clock_now(), written_out = checked;

	while (!recorder->stopping) {
		u64 due = clock_now() + ROUND_NS;
		struct timespec until = { due / NSEC_PER_SEC, due % NSEC_PER_SEC };

		pthread_cond_clockwait(&recorder->changed, &recorder->lock, CLOCK_MONOTONIC,
				       &until);
		write_round(recorder);
		if (due - checked >= PRESENCE_NS) {
			check_presence(recorder);
			checked = due;
		}
		/*
		 * Left to the kernel, the capture's own pages would look like anybody's
		 * write-back. A test of our own is better off with no such I/O at all.
		 */
		if (!setup_has_workload(recorder->setup) && due - written_out >= WRITE_OUT_NS) {
			sync_file_range(recorder->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
			written_out = due;
		}
	}
}

/*
 * What it takes from our own calls is dperf's cost, so beside them its switches are recorded.
 * With layers, its calls would be traced as well.
 */
static int introduce(struct recorder *recorder)
{
	struct setup *setup = recorder->setup;

	if (!setup_has_workload(setup) || setup->layers)
		return module_identify(recorder->module, &setup->probe.recorder_tid);
	return module_enrol(recorder->module, &setup->probe.recorder_tid);
}

static void *record(void *context)
{
	struct recorder *recorder = context;

	pthread_setname_np(pthread_self(), "dperf-recorder");
	pthread_mutex_lock(&recorder->lock);
	if (recorder->module) {
		/* It has little to do, and must get to do it when every CPU is busy. */
		setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
		note(recorder, introduce(recorder));
	}
	if (!recorder->err)
		note(recorder, file_write_start(recorder->fd, recorder->setup));
	recorder->ready = true;
	pthread_cond_broadcast(&recorder->changed);
	keep_draining(recorder);
	pthread_mutex_unlock(&recorder->lock);
	return NULL;
}

static int start_thread(struct recorder *recorder)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&recorder->thread, NULL, record, recorder);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return error_set(-err, "cannot start a thread: %s", strerror(err));

	pthread_mutex_lock(&recorder->lock);
	while (!recorder->ready)
		pthread_cond_wait(&recorder->changed, &recorder->lock);
	pthread_mutex_unlock(&recorder->lock);
	return 0;
}

static void stop_thread(struct recorder *recorder)
{
	pthread_mutex_lock(&recorder->lock);
	recorder->stopping = true;
	pthread_cond_broadcast(&recorder->changed);
	pthread_mutex_unlock(&recorder->lock);
	pthread_join(recorder->thread, NULL);
}

/* Only while the probes are attached, so that they see whatever the kernel counts in between. */
static void log_counters(struct recorder *recorder)
{
	struct dperf_ev_pair events[DPERF_MAX_DISKS];
	unsigned int count = counters_read(&recorder->setup->environment.disks, events);

	for (unsigned int i = 0; i < count; i++)
		call_log_pair(recorder->control, &events[i]);
}

static int stop_module(struct recorder *recorder, struct outcome *outcome)
{
	const char *dead;
	int err;

	log_counters(recorder);
	err = module_stop(recorder->module) ?: module_count(recorder->module, outcome);
	dead = module_dead_probes(recorder->module);
	err = err ?: register_counter_warn(recorder->registers, outcome);
	return err ?: dead ? outcome_warn(outcome, "dead_probes", "%s", dead) : 0;
}

static void recorder_free(struct recorder *recorder)
{
	register_counter_stop(recorder->registers);
	sampler_close(recorder->sampler);
	symbols_free(&recorder->symbols);
	module_close(recorder->module);
	for (unsigned int i = 0; i < recorder->nr_logs; i++)
		free(recorder->logs[i]);
	free(recorder->control);
	pthread_cond_destroy(&recorder->changed);
	pthread_mutex_destroy(&recorder->lock);
	free(recorder);
}

int recorder_start(struct recorder **out, const struct output *output, struct setup *setup,
		   u64 ring_bytes)
{
	struct recorder *recorder = calloc(1, sizeof(*recorder));
	int err = 0;

	if (!recorder)
		return error_nomem();
	recorder->setup = setup;
	recorder->fd = output->fd;
	recorder->max_bytes = INT64_MAX;
	pthread_mutex_init(&recorder->lock, NULL);
	pthread_cond_init(&recorder->changed, NULL);

	recorder->control = call_log_new();
	if (!recorder->control)
		err = -ENOMEM;
	else if (setup->detail != DETAIL_NONE)
		err = module_start(&recorder->module, setup, ring_bytes);
	/* Only now, since the rings have taken their part of the memory. */
	room_init(&recorder->file_room, output->fd, output->folder);
	recorder->symbols.module = recorder->module;
	if (!err && setup->functions == FUNCTIONS_SAMPLE)
		err = sampler_start(&recorder->sampler, &recorder->symbols, setup->probe.cpus,
				    setup->samples_by_nmi);
	if (!err)
		err = register_counter_start(&recorder->registers, setup, recorder->module);
	if (recorder->module)
		log_counters(recorder);
	if (!err)
		err = start_thread(recorder);
	if (!err && recorder->err) {
		stop_thread(recorder);
		err = failure(recorder);
	}

	if (err)
		recorder_free(recorder);
	else
		*out = recorder;
	return err;
}

void recorder_bound(struct recorder *recorder, u64 max_bytes)
{
	pthread_mutex_lock(&recorder->lock);
	recorder->max_bytes = max_bytes;
	pthread_mutex_unlock(&recorder->lock);
}

int recorder_enrol(struct recorder *recorder, unsigned int index, struct call_log **log)
{
	u32 tid = gettid();
	int err = recorder->module ? module_enrol(recorder->module, &tid) : 0;

	if (err)
		return err;
	pthread_mutex_lock(&recorder->lock);
	if (!recorder->logs[index])
		recorder->logs[index] = call_log_new();
	recorder->nr_logs = max(recorder->nr_logs, index + 1);
	*log = recorder->logs[index];
	pthread_mutex_unlock(&recorder->lock);
	if (!*log)
		return -ENOMEM;
	call_log_mark(*log, EV_THREAD, tid, clock_now());
	return 0;
}

void recorder_prepare_window(struct recorder *recorder)
{
	if (!recorder->window_prepared)
		register_counter_take(recorder->registers);
	recorder->window_prepared = true;
}

void recorder_open_window(struct recorder *recorder)
{
	recorder_prepare_window(recorder);
	recorder->window_prepared = false;
	recorder->window_start = clock_now();
	call_log_mark(recorder->control, EV_WINDOW_OPEN, recorder->windows, recorder->window_start);
}

/* A window follows its events, so that a truncated capture has all of each window that it names. */
int recorder_close_window(struct recorder *recorder, struct window *window)
{
	struct register_uses registers;
	int err;

	window->end_ns = clock_now();
	window->start_ns = recorder->window_start;
	window->index = recorder->windows;
	call_log_mark(recorder->control, EV_WINDOW_CLOSE, window->index, window->end_ns);
	registers = register_counter_take(recorder->registers);

	pthread_mutex_lock(&recorder->lock);
	write_round(recorder);
	if (recorder->is_full)
		window->end_ns = max(window->start_ns, min(window->end_ns, recorder->whole_until));
	else
		window->registers = registers;
	if (recorder->is_full && setup_has_workload(recorder->setup))
		err = error_set(-ESHUTDOWN, "the capture ended before the test did");
	else
		err = failure(recorder) ?:
		      note(recorder, file_write_text(recorder->fd, CHUNK_WINDOW,
						     window_encode(window)));
	window->registers = (struct register_uses) {};
	recorder->windows += !err;
	pthread_mutex_unlock(&recorder->lock);
	return err;
}

/* A pause stops neither the function tracer's hooks nor the sampler. */
bool recorder_allows_trials(const struct recorder *recorder)
{
	const struct setup *setup = recorder->setup;

	return setup->probe.hooks & DPERF_HOOK_SUBMIT && !setup->functions && !setup->layers;
}

int recorder_open_trial(struct recorder *recorder)
{
	int err;

	log_counters(recorder);
	err = module_pause(recorder->module);
	call_log_mark(recorder->control, EV_PAUSE, true, clock_now());
	return err;
}

void recorder_log_slice(struct recorder *recorder, const struct ev_slice *slice)
{
	call_log_slice(recorder->control, slice);
}

int recorder_close_trial(struct recorder *recorder)
{
	int err;

	/* The next window is not to pay for saving the trial's events. */
	pthread_mutex_lock(&recorder->lock);
	write_round(recorder);
	pthread_mutex_unlock(&recorder->lock);
	call_log_mark(recorder->control, EV_PAUSE, false, clock_now());
	err = module_resume(recorder->module);
	log_counters(recorder);
	return err;
}

struct module *recorder_module(const struct recorder *recorder)
{
	return recorder->module;
}

u64 recorder_cpu_ns(const struct recorder *recorder)
{
	struct timespec used = {};
	clockid_t clock;

	if (!pthread_getcpuclockid(recorder->thread, &clock))
		clock_gettime(clock, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

bool recorder_has_ended(const struct recorder *recorder)
{
	return atomic_load_explicit(&recorder->ended, memory_order_relaxed);
}

int recorder_finish(struct recorder *recorder, struct outcome *outcome,
		    struct recording *recording)
{
	/* Detaching takes a while, and the rings are drained until it is done. */
	int err = recorder->module ? stop_module(recorder, outcome) : 0;

	stop_thread(recorder);
	note(recorder, err);
	write_round(recorder);
	check_presence(recorder);
	if (recorder->vanished)
		note(recorder, outcome_warn(outcome, "disk_vanished",
					    "%s was unplugged or lost its driver; %s",
					    recorder->vanished->name, "the capture ends there"));
	*recording = (struct recording) { recorder->windows, room_lacked(recorder) };
	if (recorder->is_full)
		note(recorder, outcome_warn(outcome, "ended_early",
					    "the capture ends early, since %s. %s, or try --detail light.",
					    recording->lacked ?: "it reached --max-size",
					    recording->lacked ?
					    "Give -o or TMPDIR a place with more room" : "Raise that"));
	if (!recorder->err)
		note(recorder, file_write_text(recorder->fd, CHUNK_OUTCOME,
					       outcome_encode(outcome)));
	err = failure(recorder);
	recorder_free(recorder);
	return err;
}
