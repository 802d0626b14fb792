/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a capture, which may come from anywhere and is not trusted. */
#ifndef DPERF_CAPTURE_READER_H
#define DPERF_CAPTURE_READER_H

#include "capture/merge.h"
#include "capture/meta.h"

struct capture {
	struct meta meta;
	/*
	 * The file ends early. Its outcome then holds a warning that says so and
	 * no counters, and a window that never closed is there with its index,
	 * start and end alone.
	 */
	bool truncated;
	u32 version;
	struct event_sizes sizes;
	u64 bytes;
	int fd;
};

/* Both read all that is not an event. A foreign or damaged file is -EBADMSG. */
int capture_open(struct capture **out, const char *path);
/* @fd stays the caller's. */
int capture_open_fd(struct capture **out, int fd);
void capture_close(struct capture *capture);

/* Delivers every event in order of time. It can be done again and again. */
int capture_replay(const struct capture *capture, const struct event_sink *sink);

#endif /* DPERF_CAPTURE_READER_H */
