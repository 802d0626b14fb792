// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <libsmartcols.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "report/table.h"
#include "system/error.h"
#include "system/text.h"

#define GAP		"  "
/* Only a user's text makes a column wider than the first, and it keeps at least the second. */
#define LONG_NAME	24
#define SHORT_NAME	11

struct text_table {
	struct libscols_table *cells;
	struct libscols_line *row;
	size_t next, count;
	bool failed;
	struct column {
		bool optional, used;
		size_t width;
	} columns[];
};

struct text_table *table_new(const char *columns)
{
	size_t count = strlen(columns);
	struct text_table *table = calloc(1, sizeof(*table) + count * sizeof(*table->columns));

	if (!table)
		return NULL;
	table->count = count;
	table->cells = scols_new_table();
	table->failed = !table->cells || scols_table_set_column_separator(table->cells, GAP) ||
			scols_table_enable_noheadings(table->cells, true) ||
			scols_table_enable_noencoding(table->cells, true) ||
			scols_table_set_termforce(table->cells, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; !table->failed && i < count; i++) {
		int flags = tolower(columns[i]) == 'r' ? SCOLS_FL_RIGHT : 0;

		table->columns[i].optional = isupper(columns[i]);
		table->failed = !scols_table_new_column(table->cells, "", 0, flags);
	}
	return table;
}

void table_row(struct text_table *table)
{
	if (!table || table->failed)
		return;
	table->row = scols_table_new_line(table->cells, NULL);
	table->failed = !table->row;
	table->next = 0;
}

static void put(struct text_table *table, const char *text)
{
	__autofree char *printable = text_printable(text);
	struct column *column;

	if (!table || table->failed || table->next == table->count)
		return;
	table->failed = !printable || scols_line_set_data(table->row, table->next, printable);
	if (table->failed)
		return;
	column = &table->columns[table->next++];
	column->width = max(column->width, text_width(printable));
	column->used |= *printable && scols_table_get_nlines(table->cells) > 1;
}

void table_cell(struct text_table *table, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) >= 0) {
		put(table, text);
		free(text);
	} else if (table) {
		table->failed = true;
	}
	va_end(args);
}

void table_cells(struct text_table *table, const char *const *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(table, cells[i]);
}

/* Returns by how much the rest are still too wide. */
static size_t hide_columns(struct text_table *table)
{
	size_t limit = text_terminal()->columns, width = 0;

	for (size_t i = 0; i < table->count; i++)
		if (table->columns[i].used)
			width += table->columns[i].width + strlen(GAP);
	for (size_t i = table->count; i--;) {
		const struct column *column = &table->columns[i];

		if (column->used && !(column->optional && limit && width > limit + strlen(GAP)))
			continue;
		if (column->used)
			width -= column->width + strlen(GAP);
		scols_column_set_flags(scols_table_get_column(table->cells, i), SCOLS_FL_HIDDEN);
	}
	return limit ? time_since(limit + strlen(GAP), width) : 0;
}

static int shorten_cells(struct text_table *table, size_t column, size_t width)
{
	for (size_t i = 0; i < scols_table_get_nlines(table->cells); i++) {
		struct libscols_line *row = scols_table_get_line(table->cells, i);
		const char *text = scols_cell_get_data(scols_line_get_cell(row, column));
		__autofree char *shorter = text_shorten(text ?: "", width);

		if (!shorter || scols_line_set_data(row, column, shorter))
			return -ENOMEM;
	}
	return 0;
}

/* The columns of long names get equal shares of the room that the others leave. */
static int shorten_names(struct text_table *table, size_t excess)
{
	size_t names = 0, width = 0;
	int err = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (table->columns[i].used && table->columns[i].width > LONG_NAME) {
			names++;
			width += table->columns[i].width;
		}
	}
	for (size_t i = 0; excess && names && !err && i < table->count; i++)
		if (table->columns[i].width > LONG_NAME)
			err = shorten_cells(table, i, max_t(size_t, SHORT_NAME,
							    time_since(excess, width) / names));
	return err;
}

static void print_lines(FILE *out, char *text)
{
	bool bold = text_terminal()->colour;

	for (const char *line; (line = strsep(&text, "\n")); bold = false) {
		int len = strlen(line);

		while (len && line[len - 1] == ' ')
			len--;
		fprintf(out, bold ? "\033[1m%.*s\033[0m\n" : "%.*s\n", len, line);
	}
}

int table_print(struct text_table *table, FILE *out)
{
	__autofree char *text = NULL;
	bool failed = !table || table->failed;

	if (!failed && scols_table_get_nlines(table->cells) > 1) {
		failed = shorten_names(table, hide_columns(table)) ||
			 scols_print_table_to_string(table->cells, &text);
		if (!failed)
			print_lines(out, text);
	}
	if (table)
		scols_unref_table(table->cells);
	free(table);
	return failed ? error_nomem() : 0;
}

struct quantity table_bar(double share, unsigned int columns)
{
	static const char *const ends[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	unsigned int eighths = lround(fmin(fmax(share, 0), 1) * min(columns, 15U) * 8);
	struct quantity bar = {};
	char *end = bar.text;

	if (!text_terminal()->utf8) {
		memset(end, '#', (eighths + 4) / 8);
		return bar;
	}
	for (; eighths >= 8; eighths -= 8)
		end = stpcpy(end, "█");
	strcpy(end, ends[eighths]);
	return bar;
}
