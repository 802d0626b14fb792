/* SPDX-License-Identifier: GPL-2.0-only */
/* Register accesses. Where they were not counted, these print nothing or null. */
#ifndef DPERF_REPORT_REGISTERS_H
#define DPERF_REPORT_REGISTERS_H

#include "report/json.h"

/* The tables: by point of a sweep, and by function. */
int registers_print(FILE *out, const struct result *result);
/* The line below driver CPU. */
void registers_print_fact(FILE *out, const struct result *result);

void json_put_register_functions(struct json_object *to, const struct register_functions *functions,
				 const struct result *result);

#endif /* DPERF_REPORT_REGISTERS_H */
