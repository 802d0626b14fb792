// SPDX-License-Identifier: GPL-2.0-only
#include "report/functions.h"

static struct json_object *put_function(struct json_object *array, struct function_name name)
{
	struct json_object *object = json_put_object(array, NULL);

	json_put_text(object, "name", name.name);
	json_put_text(object, "module", name.module);
	return object;
}

static void put_costs(struct json_object *to, double calls, double self_ns, double total_ns)
{
	json_put_number(to, "calls_per_request", calls);
	json_put_number(to, "self_ns_per_request", self_ns);
	json_put_number(to, "total_ns_per_request", total_ns);
}

static void put_lines(struct json_object *to, const char *key, const struct function_lines *lines)
{
	struct json_object *array = json_put_array(to, key);

	array_for_each(line, &lines->list) {
		struct json_object *object = put_function(array, line->name);

		json_put_count(object, "depth", line->depth);
		put_costs(object, line->calls, line->self_ns, line->total_ns);
	}
}

void json_put_functions(struct json_object *to, const struct profile *profile)
{
	struct json_object *array;

	json_put_bool(to, "stages_disturbed", profile->method == FUNCTIONS_TRACE);
	if (!profile->method) {
		json_put_null(to, "functions");
		return;
	}
	json_put_text(to, "function_method", function_method_names[profile->method]);
	json_put_number(to, "function_samples", profile->samples);
	json_put_text(to, "function_note", profile->note);
	array = json_put_array(to, "functions");
	array_for_each(figure, &profile->functions) {
		struct json_object *object = put_function(array, figure->name);

		json_put_text(object, "activity", figure->activity);
		put_costs(object, figure->calls, figure->self_ns, figure->total_ns);
		json_put_number(object, "self_ci95_ns", figure->self_ci95_ns);
	}
	put_lines(to, "function_tree", &profile->own);
	put_lines(to, "upper_function_tree", &profile->upper);
	array = json_put_array(to, "function_fits");
	array_for_each(fit, &profile->fits) {
		struct json_object *object = put_function(array, fit->name);

		json_put_text(object, "activity", fit->activity);
		json_put_series(object, fit->series);
		json_put_number(object, "fixed_ns", fit->fixed_ns);
		json_put_number(object, "per_page_ns", fit->per_page_ns);
	}
}

static void put_pair(struct json_object *to, const char *key, const double pair[2])
{
	struct json_object *array = json_put_array(to, key);

	json_put_number(array, NULL, pair[0]);
	json_put_number(array, NULL, pair[1]);
}

void json_put_function_changes(struct json_object *to, const struct function_changes *changes)
{
	struct json_object *array;

	if (!changes->measured) {
		json_put_null(to, "function_changes");
		return;
	}
	array = json_put_array(to, "function_changes");
	array_for_each(change, &changes->list) {
		struct json_object *object = put_function(array, change->name);

		json_put_number(object, "delta_ns_per_request", change->delta_ns);
		json_put_number(object, "ci95_ns", change->ci95_ns);
		json_put_bool(object, "clear", change->clear);
		json_put_text(object, "fate", change->fate);
		put_pair(object, "self_ns_per_request", change->ns);
	}
	array = json_put_array(to, "function_tree");
	array_for_each(line, &changes->lines) {
		struct json_object *object = put_function(array, line->name);

		json_put_count(object, "depth", line->depth);
		put_pair(object, "self_ns_per_request", line->self_ns);
		put_pair(object, "total_ns_per_request", line->total_ns);
	}
}
