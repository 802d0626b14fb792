/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Driver CPU by function, or with --layers all CPU. Figures are per request, and NAN where they
 * were not measured.
 */
#ifndef DPERF_ANALYSIS_FUNCTIONS_PROFILE_H
#define DPERF_ANALYSIS_FUNCTIONS_PROFILE_H

#include <stdio.h>

#include "analysis/functions/names.h"
#include "analysis/stats/estimate.h"
#include "timeline/record.h"

/* One function in one kind of activity, whoever called it. */
struct function_figure {
	struct function_name name;
	const char *activity;
	u32 function, kind;
	double calls, self_ns, total_ns;
	double self_ci95_ns;		/* half of the interval's width */
};

/* A node of a call tree. They come callers first, and the dearest callee first. */
struct function_line {
	struct function_name name;
	u32 node;
	unsigned int depth;		/* 0 is an activity */
	double calls, self_ns, total_ns;
	double share;			/* of the whole tree's time, by its total */
};

struct function_lines {
	ARRAY(struct function_line) list;
};

/* A function's self time per transfer = fixed + per page * bytes / PAGE_BYTES */
struct function_fit {
	struct function_name name;
	const char *activity;
	const struct sweep_point *series;
	double fixed_ns, per_page_ns;
	double share;			/* of the series' driver CPU, at the size where that is most */
};

/* The requests of one point of a sweep, or of all of a run or trace, in one batch of repeats. */
struct profile_cell {
	struct function_tree tree;	/* sums */
	double requests, transfers;
};

/* Half of them or more are in use, so that the batches made of them are of like size. */
#define PROFILE_RUNS ((size_t)4 * ESTIMATE_BATCHES)

/* The requests of a capture that is one window, in their order. */
struct profile_runs {
	struct profile_cell at[PROFILE_RUNS];
	u64 requests;
	unsigned int shift;		/* a full run has 1 << shift requests */
};

struct profile {
	const struct meta *meta;
	enum function_method method;
	struct function_names names;
	u32 *renaming;			/* from the capture's ids to those names */
	ARRAY(struct profile_cell) cells;	/* by point, then by batch */
	struct profile_runs runs;	/* until they are moved into the cells */
	size_t nr_repeats;

	double own_ns, upper_ns, mapping_ns;
	double samples;			/* in all, within the driver's activities */
	double unseen_share;		/* of driver CPU, that sampling could not look into */
	char note[400];			/* how far the figures can be trusted */
	ARRAY(struct function_figure) functions;	/* the most self time first */
	struct function_lines own, upper;
	ARRAY(struct function_fit) fits;
};

/* Without --functions these do nothing, and the profile stays empty. Free it either way. */
int profile_init(struct profile *profile, const struct meta *meta);
int profile_add(struct profile *profile, const struct request *request);
int profile_add_layers(struct profile *profile, const struct layer_time *time);
int profile_finish(struct profile *profile);
/* Appends a sentence to a report's last. */
void profile_conclude(FILE *out, const struct profile *profile);
void profile_free(struct profile *profile);

/*
 * Adds @share of the time per request in one batch to @tree, with every point of
 * a sweep weighing the same. Returns 1, or 0 if some point has no request there.
 */
int profile_batch_add(const struct profile *profile, size_t batch, struct function_tree *tree,
		      double share, const u32 *renaming);

/* Shared by the files of this folder. */
int function_lines_make(struct function_lines *lines, const struct function_tree *tree,
			enum function_part part, const struct function_names *names);
void profile_note_write(struct profile *profile);
int function_fits_make(struct profile *profile);
/* The self time of a figure's function in a cell's tree. */
double function_self_sum(const struct function_tree *tree, const struct function_figure *figure);

#endif /* DPERF_ANALYSIS_FUNCTIONS_PROFILE_H */
