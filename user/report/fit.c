// SPDX-License-Identifier: GPL-2.0-only
#include "report/json.h"
#include "report/fit.h"
#include "report/table.h"
#include "system/text.h"

static int print_captures(FILE *out, const struct normalisation *n)
{
	struct text_table *table = table_new("lrrr");
	int err;

	table_add(table, "Capture", "CPU test", "total", "raw disk, measured");
	array_for_each(sample, &n->captures)
		table_add(table, basename(sample->path), units_time(sample->cpu_test_ns).text,
			  units_time(sample->elapsed_ns).text,
			  units_time(sample->raw_disk_ns).text);
	err = table_print(table, out);
	fputc('\n', out);
	return err;
}

static void print_coefficient(FILE *out, const char *name, int digits, double value, double ci95)
{
	char interval[64] = "";

	if (isfinite(ci95))
		snprintf(interval, sizeof(interval), " ± %s", units_number(ci95).text);
	text_line(out, "  %-11s%.*g%s", name, digits, value, interval);
}

static void print_meaning(FILE *out, const struct normalisation *n)
{
	fputc('\n', out);
	if (isnan(n->raw_disk_ns))
		text_paragraph(out, 0, "The intercept puts the raw-disk time at %s; the module measured none.",
			       units_time(n->line.intercept).text);
	else
		text_paragraph(out, 0, "The intercept puts the raw-disk time at %s, %s times the %s that the module measured.",
			       units_time(n->line.intercept).text,
			       units_ratio(n->intercept_ratio).text,
			       units_time(n->raw_disk_ns).text);
	if (n->line.slope > 0)
		text_paragraph(out, 0, "On this system, 'run --slope %.6g' needs no module.",
			       n->line.slope);
}

int line_print(FILE *out, const struct normalisation *n)
{
	const struct line *line = &n->line;
	bool captures = n->captures.count;
	double unit = captures ? NSEC_PER_MSEC : 1;
	int err = captures ? print_captures(out, n) : 0;

	text_paragraph(out, 2, "%s = intercept + slope × %s", captures ? "total ms" : n->y_name,
		       captures ? "CPU-test ms" : n->x_name);
	print_coefficient(out, "slope", 6, line->slope, line->slope_ci95);
	print_coefficient(out, "intercept", 7, line->intercept / unit, line->intercept_ci95 / unit);
	text_line(out, "  r²         %.4f", line->r2);
	text_line(out, "  samples    %zu", n->regression.count);
	if (captures)
		print_meaning(out, n);
	return err;
}

struct json_object *line_to_json(const struct normalisation *n)
{
	struct json_object *to = json_document("fit", NULL, &n->notes), *array;

	json_put_text(to, "x", n->x_name);
	json_put_text(to, "y", n->y_name);
	json_put_number(to, "slope", n->line.slope);
	json_put_number(to, "intercept", n->line.intercept);
	json_put_number(to, "slope_ci95", n->line.slope_ci95);
	json_put_number(to, "intercept_ci95", n->line.intercept_ci95);
	json_put_number(to, "r2", n->line.r2);
	json_put_count(to, "samples", n->regression.count);
	if (!n->captures.count)
		return to;
	json_put_number(to, "intercept_ns", n->line.intercept);
	json_put_number(to, "raw_disk_ns", n->raw_disk_ns);
	json_put_number(to, "intercept_ratio", n->intercept_ratio);
	array = json_put_array(to, "captures");
	array_for_each(sample, &n->captures) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "file", sample->path);
		json_put_number(object, "cpu_test_ns", sample->cpu_test_ns);
		json_put_number(object, "elapsed_ns", sample->elapsed_ns);
		json_put_number(object, "raw_disk_ns", sample->raw_disk_ns);
	}
	return to;
}
