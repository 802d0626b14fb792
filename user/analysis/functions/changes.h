/* SPDX-License-Identifier: GPL-2.0-only */
/* Which functions cost more or less on the second side of a comparison than on the first. */
#ifndef DPERF_ANALYSIS_FUNCTIONS_CHANGES_H
#define DPERF_ANALYSIS_FUNCTIONS_CHANGES_H

#include "analysis/functions/profile.h"

/* In self time per request, over all activities. */
struct function_change {
	struct function_name name;
	double ns[2], calls[2];
	double delta_ns, ci95_ns;	/* the second is half of the interval's width, or NAN */
	bool clear;
	const char *fate;		/* "new", "gone", or NULL if both sides have it */
};

/* A node of both sides' call trees laid over each other. */
struct function_change_line {
	struct function_name name;
	unsigned int depth;
	double self_ns[2], total_ns[2];
};

struct function_changes {
	bool measured;
	struct function_names names;
	double mapping_ns[2];
	ARRAY(struct function_change) list;	/* the largest first */
	const struct function_change *top;	/* the largest that is clear, or NULL */
	ARRAY(struct function_change_line) lines;
	char sentence[1024];			/* names what explains the total; or empty */
};

/* The captures of one side. Of several, the interval comes from the spread between them. */
struct profile_pool {
	const struct profile **at;
	size_t count;
};

/*
 * Start with all zeroes, and free it either way. @rose says that driver CPU has
 * risen at some point, even if the mean over all requests does not show it.
 */
int function_changes_make(struct function_changes *changes, const struct profile_pool sides[2],
			  bool rose);
void function_changes_free(struct function_changes *changes);

#endif /* DPERF_ANALYSIS_FUNCTIONS_CHANGES_H */
