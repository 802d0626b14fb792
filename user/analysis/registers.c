// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "analysis/result.h"
#include "system/error.h"

const char *const access_names[ACCESS_COUNT] = { "reads", "writes" };

struct register_function *register_function_find(struct register_functions *functions,
						 struct function_name name)
{
	struct register_function *added;

	array_for_each(function, functions)
		if (!strcmp(function->name.name, name.name) &&
		    !strcmp(function->name.module ?: "", name.module ?: ""))
			return function;
	added = array_add(functions);
	if (added)
		added->name = name;
	return added;
}

static int function_compare(const void *left, const void *right)
{
	const struct register_function *a = left, *b = right;
	double lead = a->per_request[ACCESS_READ] + a->per_request[ACCESS_WRITE] -
		      (b->per_request[ACCESS_READ] + b->per_request[ACCESS_WRITE]);

	return lead ? (lead < 0) - (lead > 0) : strcmp(a->name.name, b->name.name);
}

static int function_add(struct register_functions *functions, struct function_names *names,
			const struct register_use *use)
{
	int index = use->function ? function_names_find(names, use->function, NULL) :
				    FUNCTION_UNKNOWN;
	struct register_function *function;

	if (index < 0)
		return index;
	function = register_function_find(functions, function_name_of(names, index));
	if (!function)
		return -ENOMEM;
	function->per_request[ACCESS_READ] += use->reads;
	function->per_request[ACCESS_WRITE] += use->writes;
	return 0;
}

static void window_sum(const struct window *window, double sums[ACCESS_COUNT])
{
	array_for_each(use, &window->registers) {
		sums[ACCESS_READ] += use->reads;
		sums[ACCESS_WRITE] += use->writes;
	}
}

/* Of the windows of one point of a sweep, or with NULL of all. */
static int breakdown_add(struct result *result, const struct meta *meta,
			 const struct sweep_point *point, struct breakdown *breakdown,
			 struct register_functions *functions)
{
	double sums[ACCESS_COUNT] = {}, requests = 0;
	int err = 0;

	for (size_t i = 0; i < meta->windows.count; i++) {
		const struct window *window = &meta->windows.at[i];

		if (!window->registers.count ||
		    (point && !point_equal(point, &meta->setup.sweep.points.at[window->point])))
			continue;
		window_sum(window, sums);
		requests += result->has_workload ? result->repeats.at[i].requests :
						   result->all.counts.requests;
		array_for_each(use, &window->registers)
			if (!err && meta->setup.functions && (use->reads || use->writes))
				err = function_add(functions, &result->registers.names, use);
	}
	for (int access = 0; access < ACCESS_COUNT; access++) {
		breakdown->driver.registers[access] = quotient(sums[access], requests);
		array_for_each(function, functions)
			function->per_request[access] = quotient(function->per_request[access],
								 requests);
	}
	if (functions->count)
		qsort(functions->at, functions->count, sizeof(*functions->at), function_compare);
	return err;
}

/* A trace is one window, and its slices share the count by their requests. */
static void repeat_add(struct result *result, const struct meta *meta, size_t index)
{
	struct repeat *repeat = &result->repeats.at[index];
	bool counted = result->registers.counted &&
		       (!result->has_workload || meta->windows.at[index].registers.count);

	for (int access = 0; access < ACCESS_COUNT; access++)
		repeat->registers[access] = !counted ? NAN : result->has_workload ? 0 :
					    result->all.driver.registers[access] * repeat->requests;
	if (counted && result->has_workload)
		window_sum(&meta->windows.at[index], repeat->registers);
}

int registers_finish(struct result *result, const struct meta *meta)
{
	struct registers *registers = &result->registers;
	int err = 0;

	if (!filter_is_set(&result->filter) && !result_lost(result))
		err = breakdown_add(result, meta, NULL, &result->all, &registers->functions);
	registers->counted = !isnan(result->all.driver.registers[ACCESS_READ]);
	array_for_each(point, &result->sweep.points)
		if (!err && registers->counted)
			err = breakdown_add(result, meta, &point->point, &point->breakdown,
					    &point->register_functions);
	for (size_t i = 0; i < result->repeats.count; i++)
		repeat_add(result, meta, i);
	return err;
}

void registers_free(struct result *result)
{
	array_for_each(point, &result->sweep.points)
		array_free(&point->register_functions);
	array_free(&result->registers.functions);
	function_names_free(&result->registers.names);
}
