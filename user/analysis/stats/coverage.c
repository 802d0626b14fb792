// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stats/coverage.h"
#include "system/error.h"

/*
 * One stuck request holds the horizon back while millions pass it. Neighbours
 * are then joined in pairs, which remember how much of them was covered. The
 * length stays exact unless a later interval ends inside such an extent.
 */
static void coarsen(struct coverage *coverage)
{
	struct extent *at = coverage->extents.at;
	size_t pairs = coverage->extents.count / 4, rest = coverage->extents.count - 2 * pairs;

	for (size_t i = 0; i < pairs; i++)
		at[i] = (struct extent) { at[2 * i].start, at[2 * i + 1].end,
					   at[2 * i].covered + at[2 * i + 1].covered };
	memmove(at + pairs, at + 2 * pairs, rest * sizeof(*at));
	coverage->extents.count = pairs + rest;
}

static u64 covered_part(const struct extent *extent, u64 length)
{
	if (extent->covered == extent->end - extent->start)
		return length;
	return (double)extent->covered / (extent->end - extent->start) * length;
}

int coverage_insert(struct coverage *coverage, u64 start, u64 end)
{
	struct extent joined = { start, end, end - start }, *at;
	size_t count, first, last;

	if (coverage->extents.count == COVERAGE_MAX_EXTENTS)
		coarsen(coverage);
	count = coverage->extents.count;
	if (!array_reserve(&coverage->extents, count + 1))
		return -ENOMEM;
	at = coverage->extents.at;

	/* It touches the extents from @first up to, but not including, @last. */
	for (last = count; last && at[last - 1].start > end;)
		last--;
	for (first = last; first && at[first - 1].end >= start;)
		first--;
	if (first < last && at[first].start < start) {
		joined.start = at[first].start;
		joined.covered += covered_part(&at[first], start - at[first].start);
	}
	if (first < last && at[last - 1].end > end) {
		joined.end = at[last - 1].end;
		joined.covered += covered_part(&at[last - 1], at[last - 1].end - end);
	}
	if (last < count)
		memmove(at + first + 1, at + last, (count - last) * sizeof(*at));
	at[first] = joined;
	coverage->extents.count = first + 1 + count - last;
	return 0;
}

int coverage_copy(struct coverage *to, const struct coverage *from)
{
	if (!array_reserve(&to->extents, from->extents.count))
		return -ENOMEM;
	array_for_each(extent, &from->extents)
		to->extents.at[to->extents.count++] = *extent;
	to->retired = from->retired;
	return 0;
}

void coverage_retire(struct coverage *coverage, u64 time)
{
	struct extent *at = coverage->extents.at;
	size_t done = 0;

	for (; done < coverage->extents.count && at[done].end <= time; done++)
		coverage->retired += at[done].covered;
	if (!done)
		return;
	coverage->extents.count -= done;
	memmove(at, at + done, coverage->extents.count * sizeof(*at));
}

u64 coverage_close(struct coverage *coverage)
{
	coverage_retire(coverage, UINT64_MAX);
	array_free(&coverage->extents);
	return coverage->retired;
}
