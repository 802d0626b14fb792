/* SPDX-License-Identifier: GPL-2.0-only */
/* Driver CPU by function, and its changes. Where there is none, these print nothing or null. */
#ifndef DPERF_REPORT_FUNCTIONS_H
#define DPERF_REPORT_FUNCTIONS_H

#include "analysis/functions/changes.h"
#include "report/json.h"

int functions_print(FILE *out, const struct profile *profile, bool verbose);
int function_changes_print(FILE *out, const struct function_changes *changes,
			   const char *const names[2], bool verbose);

/* Stacks as flame-graph tools read them, in ns per request. A comparison has two columns. */
void functions_print_folded(FILE *out, const struct profile *profile);
void function_changes_print_folded(FILE *out, const struct function_changes *changes);

void json_put_functions(struct json_object *to, const struct profile *profile);
void json_put_function_changes(struct json_object *to, const struct function_changes *changes);

#endif /* DPERF_REPORT_FUNCTIONS_H */
