/* SPDX-License-Identifier: GPL-2.0-only */
/* CPU by layer, as text and JSON. */
#ifndef DPERF_REPORT_LAYERS_H
#define DPERF_REPORT_LAYERS_H

#include "report/json.h"

/* Prints nothing if they were not measured. */
int layers_print(FILE *out, const struct result *result);
void json_put_layers(struct json_object *to, const struct layers *layers);

#endif /* DPERF_REPORT_LAYERS_H */
