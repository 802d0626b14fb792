// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/scene.h"
#include "system/error.h"

#define SCENE_SPANS		120
#define SCENE_ACTIVITIES	160
#define SCENE_SEGMENTS		24
#define ESSENTIAL		(1ULL << 63)

int scene_open(struct scene *scene, const struct span *subject)
{
	u64 margin = span_ns(subject) / 8 + 1;

	if (!shortlist_init(&scene->spans, SCENE_SPANS) ||
	    !shortlist_init(&scene->activities, SCENE_ACTIVITIES))
		return -ENOMEM;
	scene->from = time_since(margin, subject->start);
	scene->to = subject->end + margin;
	return 0;
}

static u64 scene_overlap(const struct scene *scene, u64 start, u64 end)
{
	return time_since(max(start, scene->from), min(end, scene->to));
}

int scene_add_span(struct scene *scene, const struct span *span, bool essential)
{
	u64 ns = scene_overlap(scene, span->start, span->end);
	struct span *place;

	if (!ns)
		return 0;
	place = shortlist_offer(&scene->spans, essential ? ESSENTIAL | ns : ns);
	return place ? span_keep(place, span, SCENE_SEGMENTS) : 0;
}

void scene_add_activity(struct scene *scene, const struct activity *activity, bool essential)
{
	u64 ns = scene_overlap(scene, activity->start, activity->end);
	struct activity *place;

	if (!ns)
		return;
	place = shortlist_offer(&scene->activities, essential ? ESSENTIAL | ns : ns);
	if (place) {
		*place = *activity;
		place->served = NULL;
	}
}

static int span_compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

int activity_compare_starts(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void scene_close(struct scene *scene)
{
	if (!scene->to)
		return;
	scene->left_out = scene->spans.ranking.offered - scene->spans.count +
			  scene->activities.ranking.offered - scene->activities.count;
	shortlist_sort(&scene->spans, span_compare_starts);
	shortlist_sort(&scene->activities, activity_compare_starts);
}

void scene_free(struct scene *scene)
{
	array_for_each(span, &scene->spans)
		span_free(span);
	shortlist_free(&scene->spans);
	shortlist_free(&scene->activities);
}
