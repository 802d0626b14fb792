/* SPDX-License-Identifier: GPL-2.0-only */
/* All CPU time of a transfer, by layer. A trace knows no transfers, and has it per request. */
#ifndef DPERF_ANALYSIS_LAYERS_H
#define DPERF_ANALYSIS_LAYERS_H

#include <stdio.h>

#include "timeline/record.h"

struct repeat;
struct result;

/* All NAN if they were not measured. */
struct layers {
	double ns[DPERF_LAYER_COUNT], shares[DPERF_LAYER_COUNT];
	double total_ns;
};

extern const char *const cpu_layer_names[DPERF_LAYER_COUNT];

#define for_each_layer(layer) for (enum dperf_layer layer = 0; layer < DPERF_LAYER_COUNT; layer++)

void repeat_add_layers(struct repeat *repeat, const struct layer_time *time);
/* What the sums of a repeat's layers are to be divided by; 0 if they are not known. */
double repeat_layer_transfers(const struct result *result, const struct repeat *repeat);
double repeat_layers_ns(const struct repeat *repeat);
/* Fills in the result's layers, and those of a sweep's points. */
int layers_finish(struct result *result);
/* Appends a sentence to a report's last. */
void layers_conclude(FILE *out, const struct result *result);

#endif /* DPERF_ANALYSIS_LAYERS_H */
