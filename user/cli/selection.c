// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "cli/selection.h"
#include "system/error.h"

/* Conditions point into this copy of the flags' words, which lasts as long as the program. */
static char words[1 << 16];
static size_t words_used;

const char *by_help(void)
{
	static char help[sizeof(struct name_list) + 80];

	sprintf(help, "add a table with a row for each combination of: %s", dimension_names().text);
	return help;
}

int flag_parse_by(const struct flag *flag, const char *text)
{
	struct grouping *by = &((struct filter *)flag->to)->by;
	__autofree char *copy = strdup(text);

	if (!copy)
		return error_nomem();
	for (char *rest = copy; rest;) {
		const struct dimension *dimension = dimension_find(strsep(&rest, ","));

		if (!dimension)
			return -EINVAL;
		for (unsigned int i = 0; i < by->count; i++)
			if (by->at[i] == dimension)
				return error_usage("%s is in the list twice", dimension->name);
		if (by->count == GROUPING_MAX)
			return error_usage("a table has at most %d dimensions", GROUPING_MAX);
		by->at[by->count++] = dimension;
	}
	return 0;
}

int filter_add(struct filter *filter, struct condition condition)
{
	if (filter->count == FILTER_MAX)
		return error_usage("a filter has at most %d values", FILTER_MAX);
	filter->at[filter->count++] = condition;
	return 0;
}

int flag_parse_where(const struct flag *flag, const char *text)
{
	char *rest = words + words_used;
	struct condition condition;

	if (!strchr(text, '='))
		return error_usage("'%s' is not DIM=VALUE, where DIM is one of: %s", text,
				   dimension_names().text);
	if (strlen(text) >= sizeof(words) - words_used)
		return error_usage("the values are longer than %zu bytes", sizeof(words));
	words_used += sprintf(rest, "%s", text) + 1;
	condition.dimension = dimension_find(strsep(&rest, "="));
	if (!condition.dimension)
		return -EINVAL;
	while (rest) {
		/* The name of a process or a file may have a comma in it. */
		condition.value = strsep(&rest, condition.dimension->busiest_first ? "" : ",");
		if (!*condition.value)
			return error_usage("a value is missing in '%s'", text);
		if (key_parse(condition.dimension, condition.value, &condition.key) ||
		    filter_add(flag->to, condition))
			return error_prefix(-EINVAL, "%s", condition.dimension->name);
	}
	return 0;
}
