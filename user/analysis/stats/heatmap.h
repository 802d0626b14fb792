/* SPDX-License-Identifier: GPL-2.0-only */
/* How many took how long, and when: a grid whose size does not depend on the capture's. */
#ifndef DPERF_ANALYSIS_STATS_HEATMAP_H
#define DPERF_ANALYSIS_STATS_HEATMAP_H

#include "analysis/filter.h"

#define HEATMAP_COLUMNS		120
#define HEATMAP_ROWS_PER_DECADE	16
#define HEATMAP_ROWS		(13 * HEATMAP_ROWS_PER_DECADE)

struct heatmap {
	u64 count;
	unsigned int first_row, end_row;	/* those in use */
	u64 row_counts[HEATMAP_ROWS];
	double row_shares[HEATMAP_ROWS];
	u64 cells[HEATMAP_ROWS][HEATMAP_COLUMNS];
};

struct heatmaps {
	struct io_consumer consumer;
	const struct selection *selection;
	u64 from_ns, column_ns;			/* since the first window opened */
	u64 edges_ns[HEATMAP_ROWS + 1];		/* a row holds its lower edge */
	struct heatmap of[IO_KIND_COUNT];
};

/* The result is one allocation, to free() either way. */
int heatmaps_make(struct heatmaps **out, const struct capture *capture,
		  const struct selection *selection);
/* The same in steps, between which its consumer is to be given every I/O. */
int heatmaps_begin(struct heatmaps **out, const struct capture *capture,
		   const struct selection *selection);
void heatmaps_finish(struct heatmaps *maps);

#endif /* DPERF_ANALYSIS_STATS_HEATMAP_H */
