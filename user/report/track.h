/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file of trace events, the JSON format that Perfetto and chrome://tracing
 * read. Slices on one lane must nest, so a track has as many lanes as it needs to
 * keep overlapping ones apart. The first failure is kept for trace_file_close().
 */
#ifndef DPERF_REPORT_TRACK_H
#define DPERF_REPORT_TRACK_H

#include "analysis/stats/map.h"
#include "report/json.h"

enum track_group { TRACK_THREADS = 1, TRACK_DISKS, TRACK_CPUS };

struct trace_file {
	FILE *out;
	u64 epoch;
	MAP(struct track) tracks;	/* by name */
	u32 lanes;
	u64 events, arrows;
	int err;
	bool has_arguments, opened;	/* the latest event has; their first is yet to come */
	size_t used;
	char buffer[1 << 16];
};

/* An instant on a lane. */
struct spot {
	enum track_group group;
	u32 lane;
	u64 time;
};

void trace_file_open(struct trace_file *file, FILE *out, u64 epoch, const char *label);
int trace_file_close(struct trace_file *file);

/* Reserves a lane of the named track from @start to @end, and returns where that begins. */
struct spot __printf(5, 6) track_reserve(struct trace_file *file, enum track_group group, u64 start,
					 u64 end, const char *fmt, ...);
void track_slice(struct trace_file *file, struct spot spot, u64 end, const char *category,
		 const char *name);
/* Right after a slice, this begins its arguments, of which one or more must follow. */
void track_arguments(struct trace_file *file);
void track_text(struct trace_file *file, const char *key, const char *text);
void track_number(struct trace_file *file, const char *key, bool known, u64 value);
void track_signed(struct trace_file *file, const char *key, s64 value);
/* Joins the slices that lie at two spots. */
void track_arrow(struct trace_file *file, struct spot from, struct spot to);

#endif /* DPERF_REPORT_TRACK_H */
