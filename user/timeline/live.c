// SPDX-License-Identifier: GPL-2.0-only
#include "capture/counter.h"
#include "capture/module.h"
#include "system/error.h"
#include "timeline/live.h"

struct live {
	struct module *module;
	struct timeline *timeline;
	struct merge *merge;
	const struct disk_set *disks;
	struct live_tap tap;
	u64 counted;
	bool paused;		/* or stopped */
};

static int add_events(void *context, unsigned int stream, const void *data, size_t bytes)
{
	struct live *live = context;

	return (live->tap.events ? live->tap.events(live->tap.context, stream, data, bytes) : 0) ?:
	       merge_add(live->merge, stream, data, bytes);
}

static int add_counters(struct live *live)
{
	struct dperf_ev_pair events[DPERF_MAX_DISKS];
	unsigned int count = counters_read(live->disks, events);

	live->counted = clock_now();
	return add_events(live, STREAM_CONTROL, events, count * sizeof(*events));
}

int live_start(struct live **out, struct setup *setup, u64 ring_bytes,
	       const struct timeline_sink *sink)
{
	struct live *live = calloc(1, sizeof(*live));
	int err = live ? module_start(&live->module, setup, ring_bytes) : error_nomem();

	/* The calling thread drains the rings, so what it takes from other tasks is dperf's cost. */
	err = err ?: module_enrol(live->module, &setup->probe.recorder_tid);
	if (!err)
		live->timeline = timeline_new(setup, sink);
	if (!err && live->timeline) {
		struct event_sink input = timeline_input(live->timeline);

		live->merge = merge_new(&input, -1, event_bytes);
		live->disks = &setup->environment.disks;
		err = live->merge ? add_counters(live) : 0;
	}
	if (err || !live->merge) {
		live_free(live);
		return err ?: -ENOMEM;
	}
	*out = live;
	return 0;
}

void live_set_tap(struct live *live, const struct live_tap *tap)
{
	live->tap = *tap;
}

int live_poll(struct live *live)
{
	struct round round = { .start_ns = clock_now() };
	int err = module_drain(live->module, add_events, live);

	round.end_ns = clock_now();
	if (!err && !live->paused && round.end_ns - live->counted >= NSEC_PER_SEC)
		err = add_counters(live);
	if (!err && live->tap.round)
		err = live->tap.round(live->tap.context, &round);
	return err ?: merge_round(live->merge, &round);
}

static int add_pause(struct live *live, bool paused)
{
	struct dperf_ev_pair event = { DPERF_HEAD(EV_PAUSE, 0, clock_now()), paused, 0 };

	live->paused = paused;
	return add_events(live, STREAM_CONTROL, &event, sizeof(event));
}

int live_pause(struct live *live)
{
	if (live->paused)
		return 0;
	/* In this order, the timeline has each request that the module takes to be stamped. */
	return add_counters(live) ?: module_pause(live->module) ?: add_pause(live, true);
}

int live_resume(struct live *live)
{
	if (!live->paused)
		return 0;
	return add_pause(live, false) ?: module_resume(live->module) ?: add_counters(live);
}

int live_stop(struct live *live)
{
	int err = live->paused ? 0 : add_counters(live);

	live->paused = true;
	return err ?: module_stop(live->module) ?: live_poll(live) ?:
	       merge_flush(live->merge, UINT64_MAX) ?: timeline_finish(live->timeline);
}

int live_count(struct live *live, struct timeline_counts *counts, struct outcome *outcome)
{
	*counts = *timeline_counts(live->timeline);
	return module_count(live->module, outcome);
}

const char *live_dead_probes(const struct live *live)
{
	return module_dead_probes(live->module);
}

int live_unfinished(struct live *live, u64 age_ns, unfinished_fn *each, void *context)
{
	return timeline_unfinished(live->timeline, age_ns, each, context);
}

void live_free(struct live *live)
{
	if (!live)
		return;
	merge_free(live->merge);
	timeline_free(live->timeline);
	module_close(live->module);
	free(live);
}
