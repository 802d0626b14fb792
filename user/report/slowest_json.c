// SPDX-License-Identifier: GPL-2.0-only
#include "report/slowest.h"

/* What began before the first window has a negative time. */
static void put_extent(struct json_object *to, u64 start, u64 end, u64 epoch)
{
	json_put_number(to, "start_ns", (s64)(start - epoch));
	json_put_count(to, "total_ns", end - start);
}

static void put_process(struct json_object *to, const struct process *process, bool known)
{
	json_put_number(to, "pid", known ? (double)process->pid : NAN);
	json_put_number(to, "tid", known ? (double)process->tid : NAN);
	json_put_text(to, "comm", known && *process->comm ? process->comm : NULL);
}

void json_put_span(struct json_object *to, const struct span *span, u64 epoch)
{
	json_put_text(to, "kind", span_kind_names[span->kind]);
	json_put_number(to, "id", span->id ? (double)span->id : NAN);
	json_put_text(to, "description", span_phrase(span).text);
	put_extent(to, span->start, span->end, epoch);
	json_put_text(to, "op", op_names[span->op]);
	json_put_count(to, "bytes", span->bytes);
	json_put_text(to, "origin", origin_names[span->origin.kind]);
	put_process(to, &span->origin.process, span->origin.process.tid);
	if (span->kind == SPAN_CALL) {
		json_put_count(to, "thread", span->thread);
		json_put_number(to, "requests", span->staged ? (double)span->requests : NAN);
		return;
	}
	json_put_text(to, "disk", span->disk->name);
	json_put_count(to, "sector", span->sector);
	json_put_count(to, "error", span->error);
	if (span->kind == SPAN_REQUEST) {
		json_put_count(to, "depth", span->depth);
		json_put_count(to, "requeues", span->requeues);
	}
}

static void put_segments(struct json_object *to, const struct span *span, u64 epoch)
{
	struct json_object *array = json_put_array(to, "segments");

	for (size_t i = 0; i < span->nr_segments; i++) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "stage", stage_name(span->segments[i].stage));
		put_extent(object, span->segments[i].start, span->segments[i].end, epoch);
	}
	json_put_count(to, "segments_left_out", span->segments_left_out);
}

void json_put_cause(struct json_object *to, const struct span *span, const struct cause *cause,
		    enum detail detail)
{
	struct json_object *stages;

	json_put_text(to, "cause", span->staged ? stage_name(cause->stage) : NULL);
	json_put_text(to, "sentence", cause->sentence);
	json_put_number(to, "usual_ns", cause->usual_ns);
	if (!span->staged) {
		json_put_null(to, "stages");
		return;
	}
	stages = json_put_object(to, "stages");
	for (int i = 0; i < (span->kind == SPAN_CALL ? STAGE_COUNT : REQUEST_STAGE_COUNT); i++) {
		struct json_object *object;

		if (!stage_is_measured(i, detail)) {
			json_put_null(stages, stage_name(i));
			continue;
		}
		object = json_put_object(stages, stage_name(i));
		json_put_count(object, "total_ns", span->stage_ns[i]);
		json_put_number(object, "usual_ns", cause->usual_stage_ns[i]);
	}
}

static void put_activity(struct json_object *array, const struct activity *activity, u64 epoch)
{
	struct json_object *to = json_put_object(array, NULL);

	json_put_text(to, "kind", activity_names[activity->kind]);
	json_put_text(to, "description", activity_phrase(activity).text);
	json_put_count(to, "cpu", activity->cpu);
	put_extent(to, activity->start, activity->end, epoch);
	json_put_number(to, "irq", activity->kind == ACTIVITY_IRQ ? (double)activity->number : NAN);
	if (activity->interrupts_task)
		put_process(json_put_object(to, "interrupted"), &activity->process, true);
	else
		json_put_null(to, "interrupted");
}

static void put_request(struct json_object *to, const struct slow *slow,
			const struct slowest *slowest)
{
	struct json_object *array, *object;
	u64 epoch = slowest->epoch;

	json_put_span(to, &slow->request, epoch);
	json_put_count(to, "waited_behind_count", slow->ahead.ranking.offered);
	array = json_put_array(to, "waited_behind");
	array_for_each(blocker, &slow->ahead) {
		object = json_put_object(array, NULL);
		json_put_span(object, &blocker->span, epoch);
		json_put_count(object, "overlap_ns", blocker->overlap_ns);
	}
	if (slowest->setup->detail == DETAIL_FULL) {
		json_put_count(to, "served_by_count", slow->served_by.ranking.offered);
		array = json_put_array(to, "served_by");
		array_for_each(activity, &slow->served_by)
			put_activity(array, activity, epoch);
	} else {
		json_put_null(to, "served_by_count");
		json_put_null(to, "served_by");
	}
	if (!slow->has_wakeup) {
		json_put_null(to, "wakeup");
		return;
	}
	object = json_put_object(to, "wakeup");
	put_process(object, &slow->wakeup.process, true);
	json_put_count(object, "cpu", slow->wakeup.cpu);
	put_extent(object, slow->wakeup.woken, slow->wakeup.running, epoch);
}

static void put_scene(struct json_object *to, const struct scene *scene, u64 epoch)
{
	struct json_object *array = json_put_array(to, "spans");

	array_for_each(span, &scene->spans) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_span(object, span, epoch);
		put_segments(object, span, epoch);
	}
	array = json_put_array(to, "activities");
	array_for_each(activity, &scene->activities)
		put_activity(array, activity, epoch);
	put_extent(to, scene->from, scene->to, epoch);
	json_put_count(to, "left_out", scene->left_out);
}

void json_put_slowest(struct json_object *to, const struct slowest *slowest)
{
	struct json_object *array;

	json_put_count(to, "ranked", slowest->candidates);
	array = json_put_array(to, "slowest");
	array_for_each(slow, &slowest->list) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_span(object, &slow->span, slowest->epoch);
		json_put_cause(object, &slow->span, &slow->cause, slowest->setup->detail);
		put_segments(object, &slow->span, slowest->epoch);
		if (slow->has_request)
			put_request(json_put_object(object, "request"), slow, slowest);
		else
			json_put_null(object, "request");
		if (slow->scene.to)
			put_scene(json_put_object(object, "scene"), &slow->scene, slowest->epoch);
	}
}
