/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a queue, CPU or interrupt line that is clearly slower than the others of its disk. */
#ifndef DPERF_ANALYSIS_OUTLIER_H
#define DPERF_ANALYSIS_OUTLIER_H

#include "analysis/group.h"

struct outlier {
	const struct dimension *dimension;
	u64 value;
	const struct disk *disk;
	u64 requests;
	/* Medians, of the operation and size of which it made the most requests. */
	double p50_ns, peers_p50_ns;
	enum stage stage;		/* whose mean is furthest above the peers' */
	char sentence[320];		/* empty if that of an earlier one covers its requests */
};

struct outliers {
	struct outlier *at;
	size_t count, room;
};

/* Latencies by disk, operation, size class, queue, line and CPU. All zeroes is an empty one. */
struct latencies {
	MAP(struct latency_cell) cells;
};

/* @cell is NULL, or as it was left by a request of the same disk, operation and size class. */
int latencies_add(struct latencies *latencies, const struct io *request, struct latency_cell **cell);
void latencies_free(struct latencies *latencies);
int outliers_find(struct outliers *outliers, struct latencies *latencies, const struct setup *setup);

#endif /* DPERF_ANALYSIS_OUTLIER_H */
