/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a capture that a report is about. */
#ifndef DPERF_ANALYSIS_FILTER_H
#define DPERF_ANALYSIS_FILTER_H

#include "analysis/group.h"

#define FILTER_MAX 128

/*
 * As the user gave it. An I/O must meet one condition of each dimension that has
 * any, so all zeroes lets everything through.
 */
struct filter {
	struct condition {
		const struct dimension *dimension;
		struct key key;	/* its text if it has one, or else its number */
		const char *value;	/* the words of --where; NULL for the other flags */
	} at[FILTER_MAX];
	unsigned int count;
	u64 from_ns, to_ns;	/* since the first window opened; a @to_ns of 0 is the end */
	bool lenient;		/* a value that no request has is a warning, not an error */
	struct grouping by;	/* the table that is wanted of what is left */
};

/* The same, resolved against one capture: a stack brings its members. */
struct selection {
	struct condition at[FILTER_MAX + DPERF_MAX_DISKS];
	unsigned int count;
	bool has_activities;	/* as in struct scope */
	u64 from, to;		/* on the capture's clock */
	u64 epoch;		/* when the first window opened */
	size_t nr_windows;
};

static inline bool filter_is_set(const struct filter *filter)
{
	return filter->count || filter->from_ns || filter->to_ns;
}

/* A disk that the capture does not have is a usage error. */
int selection_make(struct selection *selection, const struct filter *filter,
		   const struct meta *meta);
/* For records that come live, with no windows. */
int selection_make_live(struct selection *selection, const struct filter *filter,
			const struct setup *setup);
bool selection_meets_conditions(const struct selection *selection, const struct io *io);

/* False outside the windows. An I/O counts at its start. */
static inline bool selection_has(const struct selection *selection, const struct io *io)
{
	return io->window < selection->nr_windows && io->op < OP_COUNT &&
	       io->start >= selection->from && io->start < selection->to &&
	       (!selection->count || selection_meets_conditions(selection, io));
}

bool selection_has_disk(const struct selection *selection, const struct setup *setup, u8 disk);
/* For what is of no one request: only the conditions on disks and time apply. */
bool selection_overlaps(const struct selection *selection, const struct setup *setup, u8 disk,
			u64 start, u64 end);
bool key_matches(const struct key *key, const struct key *wanted);
/* Whether it meets the conditions of one dimension. */
bool selection_allows(const struct selection *selection, const struct dimension *dimension,
		      const struct io *io);

#endif /* DPERF_ANALYSIS_FILTER_H */
