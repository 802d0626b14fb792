// SPDX-License-Identifier: GPL-2.0-only
#include "report/incident.h"
#include "report/section.h"
#include "system/text.h"

#define BRIEF_INCIDENTS		6
#define BRIEF_UNFINISHED	3

struct incident_text unfinished_phrase(const struct unfinished *unfinished,
				       const struct setup *setup)
{
	const struct io io = io_of_unfinished(unfinished, setup);
	struct incident_text words;

	snprintf(words.text, sizeof(words.text), "%.130s, %.16s old, %s %.70s%s",
		 io_phrase(&io).text, units_time(io_ns(&io)).text,
		 unfinished->held_by ? "held by" : "last seen",
		 hold_kinds[unfinished->held_by].phrase ?: stage_table[unfinished->stage].phrase,
		 unfinished->timeouts ? ", after a time-out" : "");
	return words;
}

/* A stall that is set apart has its own line, and so has what is unfinished. */
static bool is_listed(const struct result *result, const struct incident *incident)
{
	return incident->kind != INCIDENT_UNFINISHED &&
	       (incident->kind != INCIDENT_STALL || !result->stall.requests ||
		result->stall.stage == STAGE_RECOVERY);
}

void incidents_print(FILE *out, const struct result *result)
{
	const struct incidents *incidents = &result->incidents;
	size_t count = 0;

	array_for_each(row, &incidents->list)
		if (is_listed(result, &row->what) && count++ < BRIEF_INCIDENTS)
			text_paragraph(out, FACT_INDENT, FACT "at %.3f s, %s",
				       count > 1 ? "" : "Incidents",
				       (double)time_since(result->epoch, row->what.start) / 1e9,
				       incident_describe(row, result->setup).text);
	if (count > BRIEF_INCIDENTS)
		text_line(out, FACT "and %zu more, which --json lists", "", count - BRIEF_INCIDENTS);
	count = 0;
	array_for_each(row, &incidents->unfinished)
		if (row->is_hung && count < BRIEF_UNFINISHED)
			text_paragraph(out, FACT_INDENT, FACT "%s", count++ ? "" : "Unfinished",
				       unfinished_phrase(&row->what, result->setup).text);
	if (incidents->hung > count)
		text_line(out, FACT "%s%s more", count ? "" : "Unfinished", count ? "and " : "",
			  units_count(incidents->hung - count).text);
}

void json_put_unfinished(struct json_object *to, const struct unfinished *unfinished,
			 const struct setup *setup, u64 epoch)
{
	const struct io io = io_of_unfinished(unfinished, setup);
	const struct process *process = &io.origin.process;
	double sized = io.bytes || unfinished->issue ? 1 : NAN, named = process->tid ? 1 : NAN;

	json_put_text(to, "description", unfinished_phrase(unfinished, setup).text);
	json_put_text(to, "disk", io.disk->name);
	json_put_text(to, "op", op_names[io.op]);
	json_put_text(to, "exact_op", exact_op_names[io.exact_op]);
	json_put_number(to, "sector", sized * io.sector);
	json_put_number(to, "bytes", sized * io.bytes);
	json_put_number(to, "pid", named * process->pid);
	json_put_text(to, "comm", process->tid ? process->comm : NULL);
	json_put_number(to, "start_ns", (s64)(io.start - epoch));
	json_put_count(to, "age_ns", io_ns(&io));
	json_put_text(to, "stage", stage_name(unfinished->stage));
	json_put_count(to, "stage_ns", time_since(unfinished->stage_since, unfinished->now));
	json_put_text(to, "held_by", hold_kinds[unfinished->held_by].name);
	json_put_count(to, "timeouts", unfinished->timeouts);
}

void json_put_incidents(struct json_object *to, const struct incidents *incidents,
			const struct setup *setup, u64 epoch, bool only_new)
{
	struct json_object *array, *object;

	if (setup->detail == DETAIL_NONE) {
		json_put_null(to, "incidents");
		json_put_null(to, "unfinished");
		return;
	}
	array = json_put_array(to, "incidents");
	array_for_each(row, &incidents->list) {
		const struct incident *what = &row->what;

		if (only_new && !row->is_new)
			continue;
		object = json_put_object(array, NULL);
		json_put_text(object, "kind", incident_names[what->kind]);
		json_put_text(object, "disk", setup->environment.disks.at[what->disk].name);
		json_put_number(object, "start_ns", (s64)(what->start - epoch));
		json_put_count(object, "duration_ns", time_since(what->start, what->end));
		json_put_count(object, "requests", what->requests);
		json_put_bool(object, "ongoing", what->ongoing);
		json_put_text(object, "stage", stage_name(row->stage));
		json_put_text(object, "description", incident_describe(row, setup).text);
	}
	array = json_put_array(to, "unfinished");
	array_for_each(row, &incidents->unfinished) {
		object = json_put_object(array, NULL);
		json_put_unfinished(object, &row->what, setup, epoch);
		json_put_bool(object, "hung", row->is_hung);
	}
}
