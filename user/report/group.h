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
/* The same, of which only the busiest few of many processes or files are shown unless @verbose. */
int group_list_print_brief(FILE *out, const struct group_list *list, bool verbose);
void group_list_print_csv(FILE *out, const struct group_list *list, const char *label);
/* The keys "by" and "groups". */
void json_put_groups(struct json_object *to, const struct group_list *list);
/* Adds the text's table to an array, as its heading and rows of cells, for the HTML page. */
void json_put_cells(struct json_object *array, const struct group_list *list, size_t rows);

#endif /* DPERF_REPORT_GROUP_H */
