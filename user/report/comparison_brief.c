// SPDX-License-Identifier: GPL-2.0-only
/* A comparison in a few lines, for a commit message. */
#include <stdarg.h>

#include "report/comparison.h"
#include "system/error.h"
#include "system/text.h"

#define COLUMNS		72
#define TITLE_COLUMNS	22

/* Patches travel by mail, so the figures keep to ASCII whatever the terminal. */
static void micro_to_ascii(char *text)
{
	for (char *micro; (micro = strstr(text, "µs"));) {
		*micro = 'u';
		memmove(micro + 1, micro + strlen("µ"), strlen(micro + strlen("µ")) + 1);
	}
}

/* Breaks the text between words. One that is longer than a line loses its middle. */
static int __printf(2, 3) print_wrapped(FILE *out, const char *fmt, ...)
{
	__autofree char *raw = NULL, *text = NULL;
	size_t used = 0;
	va_list args;
	int len;

	va_start(args, fmt);
	len = vasprintf(&raw, fmt, args);
	va_end(args);
	if (len < 0) {
		raw = NULL;
		return error_nomem();
	}
	micro_to_ascii(raw);
	text = text_printable(raw);
	for (char *rest = text; rest;) {
		__autofree char *word = text_shorten(strsep(&rest, " "), COLUMNS);

		if (!word)
			return error_nomem();
		if (used)
			fputc(used + 1 + text_width(word) > COLUMNS ? '\n' : ' ', out);
		used = used && used + 1 + text_width(word) <= COLUMNS ? used + 1 : 0;
		used += text_width(word);
		fputs(word, out);
	}
	fputc('\n', out);
	return text ? 0 : -ENOMEM;
}

static struct quantity in_ascii(struct quantity quantity)
{
	micro_to_ascii(quantity.text);
	return quantity;
}

static void print_row(FILE *out, const char *title, const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];
	char change[2 * sizeof(struct quantity) + 4];
	int used = fprintf(out, "  %-*.*s", TITLE_COLUMNS, COLUMNS - 2, title);

	if (used > TITLE_COLUMNS + 2)
		used = fprintf(out, "\n%*s", TITLE_COLUMNS + 2, "") - 1;
	used += fprintf(out, " %8s -> %8s", in_ascii(row_value(row, 0)).text,
			in_ascii(row_value(row, side)).text);
	if (figure_is_clear(figure))
		snprintf(change, sizeof(change), "%s (%s)", in_ascii(row_change(row, side)).text,
			 in_ascii(row_change_interval(row, side)).text);
	else
		string_copy(change, sizeof(change), verdict_names[figure->verdict]);
	if (used + 1 + strlen(change) > COLUMNS)
		fprintf(out, "\n%*s\n", COLUMNS, change);
	else
		fprintf(out, " %s\n", change);
}

/* Below a mean, the points at which it rose and fell most. */
static void print_extremes(FILE *out, const struct comparison *comparison,
			   const struct metric_row *whole, size_t side)
{
	for (enum verdict verdict = VERDICT_HIGHER; verdict >= VERDICT_LOWER; verdict--) {
		const struct metric_row *row = row_extreme(comparison, whole, side, verdict);
		char title[sizeof(struct series_name) + 8];

		if (!row || !row->point)
			continue;
		sprintf(title, "  at %s", row_point_name(comparison, row).text);
		print_row(out, title, row, side);
	}
}

/* The totals, and whatever else of the driver's has clearly changed. */
static int print_side(FILE *out, const struct comparison *comparison, size_t index)
{
	const struct side *side = &comparison->sides[index];
	int err = print_wrapped(out, "From %s to %s%s:", comparison->sides[0].name, side->name,
				side->rose && side->fell ? ", both gains and losses" : "");

	array_for_each(row, &comparison->rows) {
		if (!row_is_total(comparison, row) &&
		    (!row_is(row, METRIC_HEADLINE) || row->says_nothing ||
		     !row_changed(comparison, row, index)))
			continue;
		print_row(out, row->title, row, index);
		print_extremes(out, comparison, row, index);
	}
	if (!comparison->kind->own_workload && !comparison_row(comparison, METRIC_CPU))
		fprintf(out, "  %-*s not measured by a trace\n", TITLE_COLUMNS,
			metric_kinds[METRIC_CPU].title);
	return err;
}

static int print_method(FILE *out, const struct comparison *comparison)
{
	const struct environment *environment = &comparison->sides[0].result->setup->environment;
	bool guest = *environment->virtualisation && strcmp(environment->virtualisation, "none");
	char counts[8 * COMPARE_MAX_SIDES] = "", differences[1024] = "";
	const char *key = NULL;

	for_each_side(i, comparison)
		string_append(counts, sizeof(counts), " + ",
			      units_count(comparison->sides[i].nr_captures).text);
	array_for_each(difference, &comparison->differences) {
		if (difference->key != key)
			string_append(differences, sizeof(differences), ", ", difference->title);
		key = difference->key;
	}
	return print_wrapped(out,
			     "Measured with dperf %s (%s) on %s%sLinux %s%s%s; 95%% intervals from %s%s.%s%s%s",
			     command_names[comparison->command], comparison->workload,
			     environment->disks.at[0].driver,
			     *environment->disks.at[0].driver ? ", " : "", environment->kernel,
			     guest ? " in " : "", guest ? environment->virtualisation : "",
			     comparison->between_captures ? counts : comparison->kind->repeats,
			     comparison->between_captures ? " captures" : " within a capture",
			     key ? " Also differs: " : "", differences, key ? "." : "");
}

int comparison_print_brief(FILE *out, const struct comparison *comparison)
{
	int err = 0;

	for (size_t i = 1; !err && i < comparison->count; i++)
		err = print_side(out, comparison, i);
	if (!err && *comparison->layer_sentence)
		err = print_wrapped(out, "%s", comparison->layer_sentence);
	if (!err && *comparison->functions.sentence)
		err = print_wrapped(out, "%s", comparison->functions.sentence);
	fputc('\n', out);
	return err ?: print_method(out, comparison);
}
