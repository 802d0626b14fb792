/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a capture. A thread of the recorder's own, with all signals blocked,
 * drains the module's rings and the workload's call logs into the file.
 */
#ifndef DPERF_CAPTURE_RECORDER_H
#define DPERF_CAPTURE_RECORDER_H

#include "capture/calls.h"
#include "capture/meta.h"
#include "capture/module.h"
#include "system/output.h"

struct recorder;

/* What became of the file. */
struct recording {
	u32 windows;		/* that are in it */
	const char *lacked;	/* why it ends early for lack of room, or NULL */
};

/*
 * @output is empty, and stays the caller's. With DETAIL_NONE the module is left alone and only
 * calls are recorded. @setup gets its probe part filled in, and must outlive the recorder. If this
 * fails before the module has started, nothing has been written.
 *
 * The capture ends, whole and with a warning, before it outgrows its room: see system/room.h.
 */
int recorder_start(struct recorder **out, const struct output *output, struct setup *setup,
		   u64 ring_bytes);

/* From now on it also ends before it would be larger than @max_bytes. */
void recorder_bound(struct recorder *recorder, u64 max_bytes);

/*
 * Gives the calling thread the log of workload thread @index, below
 * META_MAX_THREADS. A later thread may take over an index. The log is the
 * recorder's. Call this outside a window: it talks to the module.
 */
int recorder_enrol(struct recorder *recorder, unsigned int index, struct call_log **log);

/*
 * One thread opens and closes windows. Closing fills in index, start and end. If the room ran out
 * meanwhile, a trace's window is cut short, and a workload's is left out with -ESHUTDOWN.
 */
void recorder_open_window(struct recorder *recorder);
int recorder_close_window(struct recorder *recorder, struct window *window);
/* Does the slow part of opening ahead, for a caller that starts a measurement of its own first. */
void recorder_prepare_window(struct recorder *recorder);

/*
 * For the same thread, between windows: see workload/trial.h. Opening a trial pauses the module.
 * The caller may resume it meanwhile, and pauses it again before closing.
 */
bool recorder_allows_trials(const struct recorder *recorder);
int recorder_open_trial(struct recorder *recorder);
void recorder_log_slice(struct recorder *recorder, const struct ev_slice *slice);
int recorder_close_trial(struct recorder *recorder);
struct module *recorder_module(const struct recorder *recorder);
/* That the recorder's own thread has used. */
u64 recorder_cpu_ns(const struct recorder *recorder);

/*
 * Cheap, for any thread. True once there is no point in going on: the file
 * cannot be written or is full, or a disk has vanished. recorder_finish() says which.
 */
bool recorder_has_ended(const struct recorder *recorder);

/*
 * Stops the module, adds its counters to @outcome, writes that and frees the
 * recorder. A vanished disk is a warning in @outcome, not an error. After an
 * error the file reads as a truncated capture.
 */
int recorder_finish(struct recorder *recorder, struct outcome *outcome,
		    struct recording *recording);

#endif /* DPERF_CAPTURE_RECORDER_H */
