// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sizes.h"
#include "system/error.h"

#define MAX_COUNTED	8192
#define MAX_REPORTED	32

static size_t place_of(const struct size_table *table, u32 bytes)
{
	size_t low = 0, high = table->list.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->list.at[middle].bytes < bytes)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int sizes_add(struct size_table *table, u32 bytes)
{
	size_t place = place_of(table, bytes), count = table->list.count;

	table->requests++;
	if (place == count || table->list.at[place].bytes != bytes) {
		if (count == MAX_COUNTED)
			return 0;
		if (!array_add(&table->list))
			return -ENOMEM;
		memmove(table->list.at + place + 1, table->list.at + place,
			(count - place) * sizeof(*table->list.at));
		table->list.at[place] = (struct request_size) { .bytes = bytes };
	}
	table->list.at[place].requests++;
	return 0;
}

static int size_compare(const void *left, const void *right)
{
	const struct request_size *a = left, *b = right;

	if (a->requests != b->requests)
		return a->requests < b->requests ? 1 : -1;
	return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

int sizes_finish(struct size_table *table, struct result *result)
{
	if (table->list.count)
		qsort(table->list.at, table->list.count, sizeof(*table->list.at), size_compare);
	for (size_t i = 0; i < table->list.count && i < MAX_REPORTED; i++) {
		struct request_size *size = array_add(&result->request_sizes);

		if (!size)
			return -ENOMEM;
		*size = table->list.at[i];
		size->share = quotient(size->requests, table->requests);
	}
	return 0;
}
