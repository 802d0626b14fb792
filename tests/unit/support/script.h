/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up events, the capture file that holds them, and what the timeline says. Failures abort. */
#ifndef DPERF_TESTS_SCRIPT_H
#define DPERF_TESTS_SCRIPT_H

#include "timeline/timeline.h"

/* Times in a script count from here: close below a wrap of the 48 bits that an event holds. */
#define SCRIPT_EPOCH	((1ULL << 48) - 1000)
#define SCRIPT_CPUS	4
#define SCRIPT_TOOL_PID	100
#define SCRIPT_RECORDER	99

struct script {
	struct setup setup;
	ARRAY(struct scripted {
		u64 time;
		u64 order;
		u16 stream;
		union event_body body;
	}) events;
	bool wants_overdue;

	/* Of the latest script_play(). Pointers within the records are not kept. */
	ARRAY(struct request) requests;
	ARRAY(struct call) calls;
	ARRAY(struct stacked_bio) stacked;
	ARRAY(struct activity) activities;
	ARRAY(struct wakeup) wakeups;
	ARRAY(struct handler_call) handlers;
	char handler_name[32];	/* of the last of those */
	ARRAY(struct incident) incidents;
	ARRAY(struct unfinished) unfinished, overdue;
	struct timeline_counts counts;
	u64 horizon;
};

/* A trace of two whole disks, in one window. No probe costs anything. */
void script_init(struct script *script, enum detail detail);
void script_free(struct script *script);

/* Events may be added in any order. Those of one stream and time keep theirs. */
union event_body *script_event(struct script *script, unsigned int stream, u64 time, u8 type,
			       u8 arg);
void script_pair(struct script *script, unsigned int stream, u64 time, u8 type, u8 arg, u32 a,
		 u32 b);
void script_queue(struct script *script, unsigned int cpu, u64 time, u32 bio, u32 pid, u16 flags);
void script_issue(struct script *script, unsigned int cpu, u64 time, u8 type, u32 rq, u32 bio,
		  enum op op);
void script_irq_enter(struct script *script, unsigned int cpu, u64 time, u32 pid);
void script_irq_exit(struct script *script, unsigned int cpu, u64 time, u32 source);
/* Queued at @time, given a request at +10, in the submit routine from +30 to +80. */
void script_submit(struct script *script, unsigned int cpu, u64 time, u32 id, u32 pid);

/* Writes a file with a round every @round_ns, and returns its descriptor. */
int script_save(struct script *script, u64 round_ns);
/* Saves and replays it. Every record is checked to be cut without gap or overlap. */
void script_play(struct script *script, u64 round_ns);
/* The same with no file, as watch does it. */
void script_play_live(struct script *script, u64 round_ns);

#endif /* DPERF_TESTS_SCRIPT_H */
