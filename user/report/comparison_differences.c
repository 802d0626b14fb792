// SPDX-License-Identifier: GPL-2.0-only
/* "What else differs", as text. */
#include "report/comparison.h"
#include "system/error.h"
#include "system/text.h"

#define TOPIC_INDENT	18
/* Another CPU differs in a dozen mitigations, and another kernel in every module. */
#define SETTINGS_SHOWN	4

/* Each value once, followed by the sides that have it. */
static int print_difference(FILE *out, const struct comparison *comparison,
			    const struct difference *difference)
{
	__autofree char *text = NULL;
	size_t len;
	FILE *line = open_memstream(&text, &len);

	if (!line)
		return error_nomem();
	if (difference->name)
		fprintf(line, "%s: ", difference->name);
	for_each_side(i, comparison) {
		const char *value = difference->values[i], *separator = " (";
		bool seen = false;

		for (size_t j = 0; j < i; j++)
			seen |= !strcmp(value, difference->values[j]);
		if (seen)
			continue;
		fprintf(line, "%s%s", i ? ", " : "", *value ? value : "-");
		for (size_t j = i; j < comparison->count; j++) {
			if (strcmp(value, difference->values[j]))
				continue;
			fprintf(line, "%s%s", separator, comparison->sides[j].name);
			separator = ", ";
		}
		fputc(')', line);
	}
	if (fclose(line))
		return error_nomem();
	text_paragraph(out, TOPIC_INDENT, "  %-*s%s", TOPIC_INDENT - 2, difference->title, text);
	return 0;
}

static void print_aspects(FILE *out, const struct comparison *comparison, bool compared,
			  const char *lead_in)
{
	char titles[1024] = "";

	array_for_each(aspect, &comparison->aspects)
		if (aspect->compared == compared)
			string_append(titles, sizeof(titles), ", ", aspect->title);
	if (*titles)
		text_paragraph(out, 2, "%s: %s.", lead_in, titles);
}

int comparison_print_differences(FILE *out, const struct comparison *comparison, bool verbose)
{
	size_t of_its_kind = 0, hidden = 0;
	const char *key = NULL;
	int err = 0;

	fputc('\n', out);
	if (comparison->differences.count)
		fputs("What else differs\n", out);
	else
		text_paragraph(out, 0, "Nothing else differs among the things compared%s.",
			       verbose ? "" : " (--verbose lists them)");
	array_for_each(difference, &comparison->differences) {
		of_its_kind = difference->key == key ? of_its_kind + 1 : 0;
		key = difference->key;
		if (verbose || of_its_kind < SETTINGS_SHOWN)
			err = err ?: print_difference(out, comparison, difference);
		else
			hidden++;
	}
	if (hidden)
		text_line(out, "  and %zu more, which --verbose shows", hidden);
	if (verbose)
		print_aspects(out, comparison, true, "Compared");
	print_aspects(out, comparison, false, "Not compared, as some capture does not record it");
	return err;
}
