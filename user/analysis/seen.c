// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/seen.h"
#include "system/error.h"
#include "system/text.h"

#define VALUES_KEPT	256
#define VALUES_LISTED	24U

/* The values of the other dimensions are known beforehand, and have been checked. */
static bool is_open(const struct condition *condition)
{
	const struct dimension *dimension = condition->dimension;

	return condition->value && condition->key.known && !dimension->names &&
	       dimension->type != KEY_SIZE && dimension != &dimensions[DIM_DISK];
}

int seen_values_add(struct seen_values *seen, const struct io *io)
{
	array_for_each(condition, seen->filter) {
		const struct dimension *dimension = condition->dimension;
		bool *met = &seen->met[condition - seen->filter->at];
		struct groups *values;
		struct group *group;
		struct key key;

		if (*met || !is_open(condition) || !(dimension->kinds >> io->kind & 1))
			continue;
		key = dimension->key_of(io);
		*met = key_matches(&key, &condition->key);
		values = map_get(&seen->values, dimension - dimensions);
		if (!values)
			return -ENOMEM;
		values->by = (struct grouping) { 1, { dimension } };
		values->limit = VALUES_KEPT;
		if (!key.known)
			continue;
		group = groups_get(values, &key);
		if (!group)
			return -ENOMEM;
		group->tally.counts.requests++;
	}
	return 0;
}

static int value_compare(const void *left, const void *right, void *dimension)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (((struct dimension *)dimension)->busiest_first && group_weight(a) != group_weight(b))
		return group_weight(a) < group_weight(b) ? 1 : -1;
	return key_compare(a->key, b->key);
}

/* As --where takes it. */
static void value_append(char *to, size_t size, const struct dimension *dimension,
			 const struct key *key)
{
	struct quantity label = {};
	const char *text = label.text;

	if (dimension->type != KEY_PROCESS)
		text = key_label(dimension, key, &label);
	else if (key->text)
		sprintf(label.text, "%.16s (%u)", key->text, key_pid(key));
	else
		text = origin_names[key_origin(key)];
	string_append(to, size, ", ", text);
}

static int refuse(const struct condition *condition, struct groups *values)
{
	const struct dimension *dimension = condition->dimension;
	char known[ERROR_TEXT_MAX / 2] = "";

	if (!values || !values->rows.count)
		return error_usage("--where: no request has %s %.200s, nor is the %s of any known",
				   dimension->name, condition->value, dimension->title);
	qsort_r(values->rows.at, values->rows.count, sizeof(*values->rows.at), value_compare,
		(void *)dimension);
	for (size_t i = 0; i < min(values->rows.count, VALUES_LISTED); i++)
		value_append(known, sizeof(known), dimension, values->rows.at[i]->key);
	return error_usage("--where: no request has %s %.200s; those that were seen are: %s%s",
			   dimension->name, condition->value, known,
			   values->rows.count > VALUES_LISTED ? " and more" : "");
}

int seen_values_check(const struct seen_values *seen)
{
	array_for_each(condition, seen->filter)
		if (is_open(condition) && !seen->met[condition - seen->filter->at])
			return refuse(condition,
				      map_find(&seen->values, condition->dimension - dimensions));
	return 0;
}

void seen_values_free(struct seen_values *seen)
{
	array_for_each(values, &seen->values)
		groups_free(*values);
	map_free(&seen->values);
}
