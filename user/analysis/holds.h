/* SPDX-License-Identifier: GPL-2.0-only */
/* What held requests back, for how long, and under which setting. */
#ifndef DPERF_ANALYSIS_HOLDS_H
#define DPERF_ANALYSIS_HOLDS_H

#include <stdio.h>

#include "timeline/hold.h"

/* It is allocated with the first hold, and NULL is an empty one. */
struct hold_tally;

int hold_tally_add(struct hold_tally **tally, const struct holds *holds);
int hold_tally_merge(struct hold_tally **into, const struct hold_tally *from);
u64 hold_tally_ns(const struct hold_tally *tally, enum dperf_hold by);
void hold_tally_free(struct hold_tally *tally);

struct hold_row {
	enum dperf_hold by;
	u64 count, ns;		/* those that it held, and for how long in all */
	double mean_ns;		/* of all, held or not */
	double share;		/* of their time */
	char setting[448];	/* of the longest: "wbt_lat_usec is 1000", or empty */
};

struct hold_list {
	struct hold_row *at;	/* the longest first */
	size_t count, room;
	u32 measured;		/* a bit for each enum dperf_hold */
};

/* The tally is of @count requests or calls, which took @total_ns. array_free() frees the list. */
int hold_list_make(struct hold_list *list, const struct hold_tally *tally, u64 count, u64 total_ns,
		   const struct setup *setup);
/* Its share of the requests' time or, where that says more, of @elapsed_ns. */
double hold_weight(const struct hold_row *row, double elapsed_ns);
/* 0 if it held nothing, and NAN if that is not known. */
double hold_list_mean_ns(const struct hold_list *list, enum dperf_hold by);

/* Of one request or call. */
struct hold_row hold_row_of(const struct holds *holds, enum dperf_hold by, const struct setup *setup);
/* A copy to free(), or NULL with the error set. */
struct holds *holds_copy(const struct holds *holds);

struct hold_phrase {
	char text[512];
};

/* "write-back throttling (wbt_lat_usec is 1000)" */
struct hold_phrase hold_phrase(const struct hold_row *row);
/* The one of most weight, or NULL if none has much. */
const struct hold_row *hold_that_matters(const struct hold_list *list, double elapsed_ns);
/* A sentence about that one, if there is one. */
void holds_say(FILE *out, const struct hold_list *list, u64 requests, double elapsed_ns);
/* The same for calls, after a sentence about them. */
void holds_say_of_calls(FILE *out, const struct hold_list *list);

#endif /* DPERF_ANALYSIS_HOLDS_H */
