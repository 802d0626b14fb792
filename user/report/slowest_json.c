// SPDX-License-Identifier: GPL-2.0-only
#include "report/holds.h"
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

void json_put_io(struct json_object *to, const struct io *io, u64 epoch)
{
	json_put_text(to, "kind", io_kind_names[io->kind]);
	json_put_number(to, "id", io->id ? (double)io->id : NAN);
	json_put_text(to, "description", io_phrase(io).text);
	put_extent(to, io->start, io->end, epoch);
	json_put_text(to, "op", op_names[io->op]);
	json_put_text(to, "exact_op", exact_op_names[io->exact_op]);
	json_put_count(to, "bytes", io->bytes);
	json_put_text(to, "origin", origin_names[io->origin.kind]);
	put_process(to, &io->origin.process, io->origin.process.tid);
	json_put_text(to, "syscall", io->origin.owner.call_name);
	json_put_text(to, "file", io->origin.owner.file);
	if (io->kind == IO_CALL) {
		json_put_count(to, "thread", io->thread);
		json_put_number(to, "requests", io->staged ? (double)io->requests : NAN);
		return;
	}
	json_put_text(to, "disk", io->disk->name);
	json_put_count(to, "sector", io->sector);
	json_put_count(to, "error", io->error);
	if (io->kind == IO_REQUEST) {
		json_put_count(to, "depth", io->depth);
		json_put_count(to, "requeues", io->requeues);
	}
}

static void put_segments(struct json_object *to, const struct io *io, u64 epoch)
{
	struct json_object *array = json_put_array(to, "segments");

	for (size_t i = 0; i < io->nr_segments; i++) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "stage", stage_name(io->segments[i].stage));
		put_extent(object, io->segments[i].start, io->segments[i].end, epoch);
	}
	json_put_count(to, "segments_left_out", io->segments_left_out);
}

void json_put_cause(struct json_object *to, const struct io *io, const struct cause *cause,
		    const struct setup *setup)
{
	struct json_object *stages;

	json_put_text(to, "cause", io->staged ? stage_name(cause->stage) : NULL);
	json_put_text(to, "waited_for", cause->wait < WAIT_COUNT ? wait_kinds[cause->wait].key : NULL);
	json_put_io_holds(to, io, setup);
	json_put_text(to, "sentence", cause->sentence);
	json_put_number(to, "usual_ns", cause->usual_ns);
	if (!io->staged) {
		json_put_null(to, "stages");
		return;
	}
	stages = json_put_object(to, "stages");
	for (int i = 0; i < (io->kind == IO_CALL ? STAGE_COUNT : REQUEST_STAGE_COUNT); i++) {
		struct json_object *object;

		if (!stage_is_measured(i, setup)) {
			json_put_null(stages, stage_name(i));
			continue;
		}
		object = json_put_object(stages, stage_name(i));
		json_put_count(object, "total_ns", io->stage_ns[i]);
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
	json_put_number(to, "irq", activity_has_line(activity) ? (double)activity->number : NAN);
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

	json_put_io(to, &slow->request, epoch);
	json_put_count(to, "waited_behind_count", slow->ahead.ranking.offered);
	array = json_put_array(to, "waited_behind");
	array_for_each(blocker, &slow->ahead) {
		object = json_put_object(array, NULL);
		json_put_io(object, &blocker->io, epoch);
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

static void put_nearby(struct json_object *to, const struct nearby *nearby, u64 epoch)
{
	struct json_object *array = json_put_array(to, "spans");

	array_for_each(io, &nearby->ios) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_io(object, io, epoch);
		put_segments(object, io, epoch);
	}
	array = json_put_array(to, "activities");
	array_for_each(activity, &nearby->activities)
		put_activity(array, activity, epoch);
	put_extent(to, nearby->from, nearby->to, epoch);
	json_put_count(to, "left_out", nearby->left_out);
}

void json_put_slowest(struct json_object *to, const struct slowest *slowest)
{
	struct json_object *array;

	json_put_text(to, "ranked_kind", io_kind_names[slowest->kind]);
	json_put_count(to, "ranked", slowest->candidates);
	array = json_put_array(to, "slowest");
	array_for_each(slow, &slowest->list) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_io(object, &slow->io, slowest->epoch);
		json_put_cause(object, &slow->io, &slow->cause, slowest->setup);
		put_segments(object, &slow->io, slowest->epoch);
		json_put_number(object, "culprit", slow->culprit ? slow->culprit - 1.0 : NAN);
		json_put_count(object, "victims", slow->victims);
		json_put_count(object, "victim_wait_ns", slow->victim_ns);
		if (slow->held_call.id)
			json_put_io(json_put_object(object, "held_call"), &slow->held_call, slowest->epoch);
		else
			json_put_null(object, "held_call");
		if (slow->has_request)
			put_request(json_put_object(object, "request"), slow, slowest);
		else
			json_put_null(object, "request");
		if (slow->nearby.to)
			put_nearby(json_put_object(object, "scene"), &slow->nearby, slowest->epoch);
	}
}
