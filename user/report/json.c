// SPDX-License-Identifier: GPL-2.0-only
#include "report/calls.h"
#include "report/group.h"
#include "report/holds.h"
#include "system/error.h"
#include "system/text.h"

/* Up to here, a double holds every whole number. */
#define EXACT_LIMIT 0x1p53

static bool failed;

static bool attach(struct json_object *to, const char *key, struct json_object *value)
{
	if (to &&
	    !(key ? json_object_object_add(to, key, value) : json_object_array_add(to, value)))
		return true;
	json_object_put(value);
	failed = true;
	return false;
}

struct json_object *json_put(struct json_object *to, const char *key, struct json_object *value)
{
	failed |= !value;
	return attach(to, key, value) ? value : NULL;
}

struct json_object *json_put_object(struct json_object *to, const char *key)
{
	return json_put(to, key, json_object_new_object());
}

struct json_object *json_put_array(struct json_object *to, const char *key)
{
	return json_put(to, key, json_object_new_array());
}

void json_put_null(struct json_object *to, const char *key)
{
	attach(to, key, NULL);
}

void json_put_bool(struct json_object *to, const char *key, bool value)
{
	json_put(to, key, json_object_new_boolean(value));
}

void json_put_count(struct json_object *to, const char *key, u64 value)
{
	json_put(to, key, json_object_new_uint64(value));
}

struct json_object *json_string_new(const char *text)
{
	__autofree char *valid = text_valid(text);

	return valid ? json_object_new_string(valid) : NULL;
}

void json_put_text(struct json_object *to, const char *key, const char *text)
{
	if (text)
		json_put(to, key, json_string_new(text));
	else
		json_put_null(to, key);
}

void json_put_number(struct json_object *to, const char *key, double value)
{
	char digits[32];

	if (!isfinite(value)) {
		json_put_null(to, key);
	} else if (fabs(value) < EXACT_LIMIT && value == rint(value)) {
		json_put(to, key, json_object_new_int64(value));
	} else {
		snprintf(digits, sizeof(digits), "%.12g", value);
		json_put(to, key, json_object_new_double_s(value, digits));
	}
}

static void put_statistic(struct json_object *to, const char *key, const struct summary *summary)
{
	struct json_object *object = json_put_object(to, key);

	json_put_count(object, "count", summary->count);
	json_put_count(object, "sum_ns", summary->sum_ns);
	json_put_number(object, "mean_ns", summary->mean_ns);
	json_put_number(object, "min_ns", summary->min_ns);
	json_put_number(object, "p50_ns", summary->p50_ns);
	json_put_number(object, "p99_ns", summary->p99_ns);
	json_put_number(object, "p999_ns", summary->p999_ns);
	json_put_number(object, "max_ns", summary->max_ns);
}

void json_put_summary(struct json_object *to, const char *key, const struct summary *summary)
{
	if (summary->count)
		put_statistic(to, key, summary);
	else
		json_put_null(to, key);
}

static void put_latency(struct json_object *to, const char *key, const struct latency *latency,
			int nr_stages)
{
	struct json_object *object = json_put_object(to, key), *stages;

	put_statistic(object, "total", &latency->total);
	json_put_count(object, "left_out", latency->left_out);
	if (!latency->staged) {
		json_put_null(object, "stages");
		return;
	}
	stages = json_put_object(object, "stages");
	for (int i = 0; i < nr_stages; i++) {
		if (latency->measured[i])
			put_statistic(stages, stage_name(i), &latency->stages[i]);
		else
			json_put_null(stages, stage_name(i));
	}
}

static void put_interrupted(struct json_object *to, const struct victims *victims)
{
	struct json_object *array = json_put_array(to, "interrupted"), *object;

	array_for_each(victim, &victims->list) {
		object = json_put_object(array, NULL);
		json_put_count(object, "pid", victim->process.pid);
		json_put_text(object, "comm", victim->process.comm);
		json_put_count(object, "irq_ns", victim->irq_ns);
	}
	if (!victims->others_ns)
		return;
	object = json_put_object(array, NULL);
	json_put_null(object, "pid");
	json_put_null(object, "comm");
	json_put_count(object, "irq_ns", victims->others_ns);
}

void json_put_breakdown(struct json_object *to, const struct breakdown *breakdown)
{
	if (breakdown->traced)
		put_latency(to, "request", &breakdown->request, REQUEST_STAGE_COUNT);
	else
		json_put_null(to, "request");
	if (breakdown->call.total.count) {
		put_latency(to, "call", &breakdown->call, STAGE_COUNT);
		json_put_call_means(json_object_object_get(to, "call"), &breakdown->calls);
		json_put_holds(json_object_object_get(to, "call"), &breakdown->call.holds, "call");
	} else {
		json_put_null(to, "call");
	}
	json_put_holds(to, &breakdown->request.holds, "request");
	json_put_columns(to, breakdown, "driver");
	if (breakdown->knows_interrupted)
		put_interrupted(to, &breakdown->interrupted);
	else
		json_put_null(to, "interrupted");
	json_put_columns(to, breakdown, "");
	json_put_columns(to, breakdown, "depth_at_issue");
	if (!breakdown->request.staged) {
		json_put_null(to, "protocols");
		return;
	}
	to = json_put_object(to, "protocols");
	for (int i = 0; i < PROTOCOL_COUNT; i++)
		json_put_count(to, protocol_names[i], breakdown->counts.protocols[i]);
}

void json_put_series(struct json_object *to, const struct sweep_point *series)
{
	json_put_text(to, "op", point_op_name(series));
	json_put_text(to, "pattern", pattern_names[series->pattern]);
	json_put_text(to, "io", io_mode_names[series->io]);
	json_put_text(to, "api", api_names[point_api(series)]);
	json_put_count(to, "depth", series->depth);
	json_put_count(to, "threads", series->threads);
	json_put_count(to, "offset_bytes", series->offset_bytes);
}

void json_put_environment(struct json_object *to, const struct environment *environment)
{
	json_put(to, "environment", environment_to_json(environment, json_string_new));
}

struct json_object *json_document(const char *command, const char *label,
				  const struct outcome *notes)
{
	struct json_object *document = json_object_new_object(), *warnings;

	json_put_count(document, "schema", JSON_SCHEMA);
	json_put_text(document, "command", command);
	json_put_text(document, "label", label);
	warnings = json_put_array(document, "warnings");
	for (size_t i = 0; notes && i < notes->warnings.count; i++) {
		struct json_object *warning = json_put_object(warnings, NULL);

		json_put_text(warning, "code", notes->warnings.at[i].code);
		json_put_text(warning, "message", notes->warnings.at[i].message);
	}
	return document;
}

static int print(FILE *out, struct json_object *document, int flags)
{
	const char *text = NULL;

	if (!failed)
		text = json_object_to_json_string_ext(document,
						      flags | JSON_C_TO_STRING_NOSLASHESCAPE);
	if (text)
		fprintf(out, "%s\n", text);
	json_object_put(document);
	failed = false;
	return text ? 0 : error_nomem();
}

int json_print(FILE *out, struct json_object *document)
{
	return print(out, document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

int json_print_line(FILE *out, struct json_object *document)
{
	return print(out, document, JSON_C_TO_STRING_PLAIN);
}
