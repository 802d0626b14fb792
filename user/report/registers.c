// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "report/registers.h"
#include "report/section.h"
#include "system/text.h"

static struct text_table *table_start(FILE *out, const char *title)
{
	struct text_table *table = table_new("lrr");

	fputc('\n', out);
	table_add(table, title, access_names[ACCESS_READ], access_names[ACCESS_WRITE]);
	return table;
}

static void add_counts(struct text_table *table, const double per_request[ACCESS_COUNT])
{
	table_more(table, units_number(per_request[ACCESS_READ]).text,
		   units_number(per_request[ACCESS_WRITE]).text);
}

static int points_print(FILE *out, const struct sweep_result *sweep)
{
	struct text_table *table = table_start(out, "Register accesses per request");
	unsigned int axes = sweep_axes(sweep) ?: AXIS_BIT(AXIS_SIZE);

	array_for_each(point, &sweep->points) {
		table_row(table);
		table_cell(table, "  %s", point_name(&point->point, axes).text);
		add_counts(table, point->breakdown.driver.registers);
	}
	return table_print(table, out);
}

static int by_function_print(FILE *out, const struct register_functions *functions)
{
	struct text_table *table = table_start(out, "Register accesses per request, by function");

	array_for_each(function, functions) {
		const struct function_name *name = &function->name;

		table_row(table);
		table_cell(table, name->module ? "  %s [%s]" : "  %s", name->name, name->module);
		add_counts(table, function->per_request);
	}
	return table_print(table, out);
}

int registers_print(FILE *out, const struct result *result)
{
	const struct register_functions *functions = &result->registers.functions;

	if (!result->registers.counted)
		return 0;
	return (result->sweep.points.count ? points_print(out, &result->sweep) : 0) ?:
	       functions->count ? by_function_print(out, functions) : 0;
}

void registers_print_fact(FILE *out, const struct result *result)
{
	const double *per_request = result->all.driver.registers;

	if (result->registers.counted)
		text_paragraph(out, FACT_INDENT, FACT "%s reads and %s writes per request",
			       "Registers", units_number(per_request[ACCESS_READ]).text,
			       units_number(per_request[ACCESS_WRITE]).text);
}

void json_put_register_functions(struct json_object *to, const struct register_functions *functions,
				 const struct result *result)
{
	struct json_object *array;

	if (!result->registers.counted || !result->setup->functions) {
		json_put_null(to, "register_functions");
		return;
	}
	array = json_put_array(to, "register_functions");
	array_for_each(function, functions) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "name", function->name.name);
		json_put_text(object, "module", function->name.module);
		json_put_number(object, "reads_per_request", function->per_request[ACCESS_READ]);
		json_put_number(object, "writes_per_request", function->per_request[ACCESS_WRITE]);
	}
}
