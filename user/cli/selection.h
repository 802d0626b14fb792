/* SPDX-License-Identifier: GPL-2.0-only */
/* --by and --where, which every command that shows requests has. */
#ifndef DPERF_CLI_SELECTION_H
#define DPERF_CLI_SELECTION_H

#include "analysis/filter.h"
#include "cli/options.h"

#define FLAGS_SELECTION(filter)								\
	FLAG("by", "DIM,...", flag_parse_by, filter, by_help()),			\
	FLAG("where", "DIM=VALUE", flag_parse_where, filter,				\
	     "only requests with this value in that dimension; repeatable")

const char *by_help(void);
int flag_parse_by(const struct flag *flag, const char *text);
int flag_parse_where(const struct flag *flag, const char *text);
int filter_add(struct filter *filter, struct condition condition);

#endif /* DPERF_CLI_SELECTION_H */
