// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/nearby.h"
#include "system/error.h"

#define NEARBY_IOS		120
#define NEARBY_ACTIVITIES	160
#define NEARBY_SEGMENTS		24
#define ESSENTIAL		(1ULL << 63)

int nearby_open(struct nearby *nearby, const struct io *subject)
{
	u64 margin = io_ns(subject) / 8 + 1;

	if (!shortlist_init(&nearby->ios, NEARBY_IOS) ||
	    !shortlist_init(&nearby->activities, NEARBY_ACTIVITIES))
		return -ENOMEM;
	nearby->from = time_since(margin, subject->start);
	nearby->to = subject->end + margin;
	return 0;
}

static u64 nearby_overlap(const struct nearby *nearby, u64 start, u64 end)
{
	return time_overlap(start, end, nearby->from, nearby->to);
}

int nearby_add_io(struct nearby *nearby, const struct io *io, bool essential)
{
	u64 ns = nearby_overlap(nearby, io->start, io->end);
	struct io *place;

	if (!ns)
		return 0;
	place = shortlist_offer(&nearby->ios, essential ? ESSENTIAL | ns : ns);
	return place ? io_keep(place, io, NEARBY_SEGMENTS) : 0;
}

void nearby_add_activity(struct nearby *nearby, const struct activity *activity, bool essential)
{
	u64 ns = nearby_overlap(nearby, activity->start, activity->end);
	struct activity *place;

	if (!ns)
		return;
	place = shortlist_offer(&nearby->activities, essential ? ESSENTIAL | ns : ns);
	if (place) {
		*place = *activity;
		place->served = NULL;
	}
}

static int io_compare_starts(const void *left, const void *right)
{
	const struct io *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

int activity_compare_starts(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void nearby_close(struct nearby *nearby)
{
	if (!nearby->to)
		return;
	nearby->left_out = nearby->ios.ranking.offered - nearby->ios.count +
			  nearby->activities.ranking.offered - nearby->activities.count;
	shortlist_sort(&nearby->ios, io_compare_starts);
	shortlist_sort(&nearby->activities, activity_compare_starts);
}

void nearby_free(struct nearby *nearby)
{
	array_for_each(io, &nearby->ios)
		io_free(io);
	shortlist_free(&nearby->ios);
	shortlist_free(&nearby->activities);
}
