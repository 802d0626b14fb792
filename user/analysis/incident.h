/* SPDX-License-Identifier: GPL-2.0-only */
/* Time-outs, resets, stalls and requests that have not ended, for captures and for watch. */
#ifndef DPERF_ANALYSIS_INCIDENT_H
#define DPERF_ANALYSIS_INCIDENT_H

#include "analysis/group.h"

/* A stall is an incident if it is this many times what is usual, and at least this long. */
#define INCIDENT_STALL_RATIO	20
#define INCIDENT_STALL_NS	(20 * NSEC_PER_MSEC)

struct incident_row {
	struct incident what;
	enum stage stage;	/* where a stall was, or where the oldest unfinished one was seen */
	bool is_new;		/* to be cleared by whoever reports as they come */
};

struct unfinished_row {
	struct unfinished what;
	bool is_hung;		/* it is much older than its peers ever get */
};

/* All zeroes is an empty one. Its memory is bounded. */
struct incidents {
	ARRAY(struct incident_row) list;	/* by start; the longest, if there are too many */
	ARRAY(struct unfinished_row) unfinished;	/* the oldest, in order */
	u64 count, hung;
	struct disk_incidents {
		u64 count[INCIDENT_COUNT], ns[INCIDENT_COUNT];
		u64 oldest_ns;			/* the age of what is in flight */
		struct incident_row hung;
	} disks[DPERF_MAX_DISKS];
};

/* Those of one kind that overlap on a disk become one. */
int incidents_add(struct incidents *incidents, const struct incident *incident, enum stage stage);
/* Unless it is too short, intended, or part of an incident of another kind. */
int incidents_add_stall(struct incidents *incidents, const struct incident *stall,
			enum stage stage, double longest_ns, double usual_ns);

/* A look at all that is in flight replaces the last one. @peers is by disk and op. */
void unfinished_begin(struct incidents *incidents);
int unfinished_add(struct incidents *incidents, const struct unfinished *unfinished,
		   const struct groups *peers, const struct setup *setup, bool *is_hung);
int unfinished_end(struct incidents *incidents);

void incidents_forget(struct incidents *incidents, unsigned int disk);
int incidents_warn(struct outcome *notes, const struct incidents *incidents,
		   const struct setup *setup);
void incidents_free(struct incidents *incidents);

struct incident_text {
	char text[256];
};

/* "1 request timed out on sda, which cost 3.01 s" */
struct incident_text incident_describe(const struct incident_row *row, const struct setup *setup);

#endif /* DPERF_ANALYSIS_INCIDENT_H */
