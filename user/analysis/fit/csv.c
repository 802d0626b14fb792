// SPDX-License-Identifier: GPL-2.0-only
#include <csv.h>
#include <ctype.h>
#include <math.h>

#include "analysis/fit/csv.h"
#include "system/error.h"

#define NUMBER_MAX	64
#define BOM		"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\u00a0"

/* On a tie the first wins: decimal commas can make a comma look like the separator. */
static const char separators[] = "\t;|,";

struct csv_input {
	struct csv *csv;
	struct csv_row row;
	u32 line;
	int last_end;
	bool failed;
};

static size_t prefix(const char *text, const char *wanted)
{
	return strncmp(text, wanted, strlen(wanted)) ? 0 : strlen(wanted);
}

static size_t group_mark(const char *text, enum decimal decimal)
{
	return prefix(text, decimal == DECIMAL_POINT ? "," : ".") ?: prefix(text, " ") ?:
	       prefix(text, "'") ?: prefix(text, NO_BREAK_SPACE) ?: prefix(text, "\u202f") ?:
	       prefix(text, "\u2019");
}

static size_t digits_in(const char *text)
{
	return strspn(text, "0123456789");
}

double csv_number(const char *cell, enum decimal decimal)
{
	char plain[NUMBER_MAX], *to = plain, *end;
	size_t minus = prefix(cell, "-") ?: prefix(cell, "\u2212"), whole, mark;
	double value;

	if (decimal == DECIMAL_UNKNOWN) {
		value = csv_number(cell, DECIMAL_POINT);
		return isnan(value) ? csv_number(cell, DECIMAL_COMMA) : value;
	}
	if (strnlen(cell, NUMBER_MAX) == NUMBER_MAX)
		return NAN;
	cell += minus ?: prefix(cell, "+");
	whole = digits_in(cell);
	to = mempcpy(to, cell, whole);
	cell += whole;
	while (whole && whole <= 3 && *plain != '0' && (mark = group_mark(cell, decimal)) &&
	       digits_in(cell + mark) == 3) {
		to = mempcpy(to, cell + mark, 3);
		cell += mark + 3;
	}
	if (*cell == (decimal == DECIMAL_POINT ? '.' : ',')) {
		*to++ = '.';
		cell++;
	}
	if (cell[strspn(cell, "0123456789eE+-")] || (to == plain))
		return NAN;
	strcpy(to, cell);
	value = strtod(plain, &end);
	if (*end || !isfinite(value))
		return NAN;
	return minus ? -value : value;
}

const char *csv_cell(const struct csv *csv, const struct csv_row *row, size_t column)
{
	return column < row->count ? csv->text.at + csv->cells.at[row->first + column] : "";
}

size_t csv_numbers_in(const struct csv *csv, const struct csv_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += !isnan(csv_number(csv_cell(csv, row, i), DECIMAL_UNKNOWN));
	return count;
}

static const char *trim(const char *text, size_t *len)
{
	for (;;) {
		if (*len && isspace((u8)*text)) {
			text++;
			--*len;
		} else if (*len && isspace((u8)text[*len - 1])) {
			--*len;
		} else if (*len >= 2 && !memcmp(text, NO_BREAK_SPACE, 2)) {
			text += 2;
			*len -= 2;
		} else if (*len >= 2 && !memcmp(text + *len - 2, NO_BREAK_SPACE, 2)) {
			*len -= 2;
		} else {
			return text;
		}
	}
}

static void take_cell(void *field, size_t len, void *context)
{
	struct csv_input *reading = context;
	struct csv *csv = reading->csv;
	const char *text = field ?: "";

	reading->last_end = 0;
	for (size_t i = 0; i < len; i++)
		reading->line += text[i] == '\n';
	text = trim(text, &len);
	if (!array_reserve(&csv->text, csv->text.count + len + 1) ||
	    !array_reserve(&csv->cells, csv->cells.count + 1)) {
		reading->failed = true;
		return;
	}
	csv->cells.at[csv->cells.count++] = csv->text.count;
	memcpy(csv->text.at + csv->text.count, text, len);
	csv->text.count += len;
	csv->text.at[csv->text.count++] = '\0';
	if (len)
		reading->row.count = csv->cells.count - reading->row.first;
}

static void take_row(int end, void *context)
{
	struct csv_input *reading = context;
	struct csv *csv = reading->csv;

	if (reading->row.count) {
		struct csv_row *row = array_add(&csv->rows);

		if (row)
			*row = reading->row;
		reading->failed |= !row;
	}
	reading->line += end != '\n' || reading->last_end != '\r';
	reading->last_end = end;
	reading->row = (struct csv_row) { .line = reading->line, .first = csv->cells.count };
}

static int is_blank(unsigned char c)
{
	return c == ' ';
}

/* Returns the number of rows that hold two numbers or more. */
static int read_with(struct csv *csv, const char *bytes, size_t len, char separator,
		     u32 *open_quote)
{
	struct csv_input reading = { .csv = csv, .line = 1, .row.line = 1 };
	struct csv_parser parser;
	int score = 0;

	csv_release(csv);
	csv->separator = separator;
	if (csv_init(&parser, CSV_REPALL_NL))
		return error_nomem();
	csv_set_delim(&parser, separator);
	csv_set_space_func(&parser, is_blank);
	/* It grows its buffer by this much at a time. */
	csv_set_blk_size(&parser, len + 1);
	reading.failed |= csv_parse(&parser, bytes, len, take_cell, take_row, &reading) != len;
	csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
	*open_quote = csv_fini(&parser, take_cell, take_row, &reading) ? reading.row.line : 0;
	csv_free(&parser);
	if (reading.failed)
		return error_nomem();
	array_for_each(row, &csv->rows)
		score += csv_numbers_in(csv, row) >= 2;
	return score;
}

int csv_read(struct csv *csv, const char *bytes, size_t len)
{
	int best = 0, score;
	char separator = ',';
	u32 open_quote;

	if (len > CSV_MAX_BYTES)
		return error_set(-EFBIG, "a CSV file can have at most %u MiB",
				 CSV_MAX_BYTES >> 20);
	if (memchr(bytes, 0, len))
		return error_set(-EBADMSG, "it is neither a capture nor plain text. If it is UTF-16 or a workbook, save it as CSV in UTF-8");
	if (len >= strlen(BOM) && !memcmp(bytes, BOM, strlen(BOM))) {
		bytes += strlen(BOM);
		len -= strlen(BOM);
	}
	for (const char *tried = separators; *tried; tried++) {
		if (!memchr(bytes, *tried, len))
			continue;
		score = read_with(csv, bytes, len, *tried, &open_quote);
		if (score < 0)
			return score;
		if (score > best) {
			best = score;
			separator = *tried;
		}
	}
	score = read_with(csv, bytes, len, separator, &open_quote);
	if (score < 0)
		return score;
	if (open_quote)
		return error_set(-EBADMSG, "line %u opens a quotation that never ends", open_quote);
	if (!score)
		return error_set(-EBADMSG, "no row holds two plain numbers, separated by a comma, a semicolon or a tab");
	return 0;
}

void csv_release(struct csv *csv)
{
	array_free(&csv->text);
	array_free(&csv->cells);
	array_free(&csv->rows);
}
