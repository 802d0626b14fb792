/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures of a breakdown, and tables of groups, in every format. */
#ifndef DPERF_REPORT_GROUP_H
#define DPERF_REPORT_GROUP_H

#include "report/json.h"

/* Puts its keys straight into @to. */
void json_put_columns(struct json_object *to, const struct breakdown *breakdown,
		      const char *parent);

/* A blank line and a table of at most @rows rows, of which idle ones are left out unless @idle. */
int group_list_print(FILE *out, const struct group_list *list, size_t rows, bool idle);

#endif /* DPERF_REPORT_GROUP_H */
