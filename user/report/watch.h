/* SPDX-License-Identifier: GPL-2.0-only */
/* What `watch` prints as it goes. docs/watch.md describes the columns and keys. */
#ifndef DPERF_REPORT_WATCH_H
#define DPERF_REPORT_WATCH_H

#include <stdio.h>

#include "analysis/watch.h"

struct ticker {
	FILE *out;
	bool json, verbose;
	const struct monitor *monitor;
	unsigned int lines;	/* since the last heading; 0 if one is due */
};

/* @notes holds warnings for the JSON, or is NULL. */
int ticker_print_reading(struct ticker *ticker, const struct reading *reading,
			 const struct outcome *notes);
/* A slow_handler, with the ticker as the context. */
int ticker_print_slow(void *ticker, const struct io *io, const struct cause *cause);
unfinished_fn ticker_print_hanging;
/* @at is when its cause was noticed. */
int ticker_print_snapshot(const struct ticker *ticker, const char *path, u64 at);

#endif /* DPERF_REPORT_WATCH_H */
