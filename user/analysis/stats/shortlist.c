// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stats/shortlist.h"
#include "system/error.h"

void *ranking_init(struct ranking *ranking, size_t limit, size_t size)
{
	void *things;

	*ranking = (struct ranking){ .weights = calloc(limit, sizeof(u64)), .limit = limit };
	things = ranking->weights ? calloc(limit, size) : NULL;
	if (!things)
		error_nomem();
	return things;
}

ssize_t ranking_place(struct ranking *ranking, size_t *count, u64 weight)
{
	size_t place = ranking->lightest;

	ranking->offered++;
	if (*count < ranking->limit)
		place = (*count)++;
	else if (!ranking->limit || weight <= ranking->weights[place])
		return -1;

	ranking->weights[place] = weight;
	for (size_t i = 0; i < *count; i++)
		if (ranking->weights[i] < ranking->weights[ranking->lightest])
			ranking->lightest = i;
	return place;
}
