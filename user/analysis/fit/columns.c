// SPDX-License-Identifier: GPL-2.0-only
/* Finds the table in a csv, and two columns of numbers in the table. It never guesses a value. */
#include <stdio.h>

#include "analysis/fit/normalisation.h"
#include "system/error.h"
#include "system/text.h"

#define MAX_COLUMNS 1024

enum axis { AXIS_X, AXIS_Y, AXIS_COUNT };

struct grid {
	const struct csv *csv;
	const struct csv_row *heading;	/* may be NULL */
	const struct csv_row *first, *end;	/* the rows of data */
	size_t width;
	bool numeric[MAX_COLUMNS];
	size_t columns[AXIS_COUNT];
	enum decimal decimal;
};

#define for_each_data_row(row, grid) \
	for (const struct csv_row *row = (grid)->first; row < (grid)->end; row++)

static bool is_one_of(const char *cell, const char *const *words)
{
	for (; *words; words++)
		if (!strcasecmp(cell, *words))
			return true;
	return false;
}

static bool is_missing(const char *cell)
{
	static const char *const words[] = { "", "-", "NA", "N/A", "#N/A", "NaN", "null", NULL };

	return is_one_of(cell, words);
}

static bool is_summary(const struct grid *grid, const struct csv_row *row)
{
	static const char *const words[] = {
		"total", "totals", "total:", "subtotal", "grand total", "sum", "average", "mean",
		NULL
	};

	for (size_t i = 0; i < row->count; i++)
		if (is_one_of(csv_cell(grid->csv, row, i), words))
			return true;
	return false;
}

static bool is_comment(const struct grid *grid, const struct csv_row *row)
{
	return *csv_cell(grid->csv, row, 0) == '#' && csv_numbers_in(grid->csv, row) < 2;
}

static size_t filled_cells(const struct csv *csv, const struct csv_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += !!*csv_cell(csv, row, i);
	return count;
}

/*
 * Of the rows of words above the first with two numbers, the fullest is the
 * heading. One just as full that follows it directly holds units.
 */
static void find_heading(struct grid *grid)
{
	const struct csv *csv = grid->csv;
	size_t fullest = 2;

	grid->first = csv->rows.at;
	grid->end = csv->rows.at + csv->rows.count;
	for (const struct csv_row *row = grid->first; csv_numbers_in(csv, row) < 2; row++) {
		if (csv_numbers_in(csv, row))
			continue;
		grid->first = row + 1;
		if (filled_cells(csv, row) >=
		    fullest + (grid->heading && grid->heading->line + 1 == row->line)) {
			fullest = filled_cells(csv, row);
			grid->heading = row;
		}
	}
}

static int find_numeric_columns(struct grid *grid)
{
	long balance[MAX_COLUMNS] = {};

	for_each_data_row(row, grid) {
		if (row->count > MAX_COLUMNS)
			return error_set(-EFBIG, "line %u has more than %d columns", row->line,
					 MAX_COLUMNS);
		if (!csv_numbers_in(grid->csv, row))
			continue;
		if (grid->heading && row->count > grid->heading->count)
			return error_set(-EBADMSG, "line %u has %u fields, but the heading on line %u has %u. Quote any value that holds a '%c'",
					 row->line, row->count, grid->heading->line,
					 grid->heading->count, grid->csv->separator);
		grid->width = max(grid->width, row->count);
		for (size_t i = 0; i < row->count; i++) {
			const char *cell = csv_cell(grid->csv, row, i);

			/* A few numbers make a column of numbers, whose faults are then told. */
			if (!is_missing(cell))
				balance[i] += isnan(csv_number(cell, DECIMAL_UNKNOWN)) ? -1 : 3;
		}
	}
	for (size_t i = 0; i < grid->width; i++)
		grid->numeric[i] = balance[i] > 0;
	return 0;
}

static char *column_name(const struct grid *grid, size_t column)
{
	const char *cell = grid->heading ? csv_cell(grid->csv, grid->heading, column) : "";
	char *name;

	if (*cell)
		return strdup(cell);
	return asprintf(&name, "column %zu", column + 1) < 0 ? NULL : name;
}

static int no_such_column(const struct grid *grid, const char *wanted)
{
	char known[512] = "";

	for (size_t i = 0; i < grid->width; i++) {
		__autofree char *name = grid->numeric[i] ? column_name(grid, i) : NULL;

		string_append(known, sizeof(known), ", ", name);
	}
	return error_usage("there is no column '%s'; those with numbers are: %s", wanted, known);
}

static int find_named(const struct grid *grid, const char *wanted, size_t *column)
{
	size_t matches = 0;
	char *end;

	for (const struct csv_row *row = grid->csv->rows.at; row < grid->first; row++) {
		for (size_t i = 0; row->count > 1 && i < min(row->count, grid->width); i++) {
			if (!strcasecmp(csv_cell(grid->csv, row, i), wanted)) {
				matches += !matches || *column != i;
				*column = i;
			}
		}
	}
	if (matches > 1)
		return error_usage("%zu columns are called '%s'; give the number of one instead",
				   matches, wanted);
	if (matches)
		return 0;
	*column = strtoul(wanted, &end, 10) - 1;
	return *end || *column >= grid->width ? no_such_column(grid, wanted) : 0;
}

static int choose_columns(struct grid *grid, const struct column_choice *choice)
{
	const char *wanted[AXIS_COUNT] = { choice->x, choice->y };

	for (int axis = 0; axis < AXIS_COUNT; axis++) {
		int err;

		grid->columns[axis] = SIZE_MAX;
		err = wanted[axis] ? find_named(grid, wanted[axis], &grid->columns[axis]) : 0;
		if (err)
			return err;
	}
	for (int axis = AXIS_COUNT; axis--;) {
		for (size_t i = grid->width; grid->columns[axis] == SIZE_MAX && i--;)
			if (grid->numeric[i] && i != grid->columns[!axis])
				grid->columns[axis] = i;
		if (grid->columns[axis] == SIZE_MAX)
			return error_set(-EBADMSG, "it has fewer than two columns of numbers");
	}
	if (grid->columns[AXIS_X] == grid->columns[AXIS_Y])
		return error_usage("--x and --y name the same column");
	return 0;
}

/* The sign in a column's first telling cell, such as 1.5 or 0,25; 1,500 tells nothing. */
static enum decimal decimal_of_column(const struct grid *grid, size_t column)
{
	for_each_data_row(row, grid) {
		const char *cell = csv_cell(grid->csv, row, column);
		bool point = !isnan(csv_number(cell, DECIMAL_POINT));

		if (point == !!isnan(csv_number(cell, DECIMAL_COMMA)))
			return point ? DECIMAL_POINT : DECIMAL_COMMA;
	}
	return DECIMAL_UNKNOWN;
}

static void choose_decimal(struct grid *grid)
{
	for (int axis = 0; !grid->decimal && axis < AXIS_COUNT; axis++)
		grid->decimal = decimal_of_column(grid, grid->columns[axis]);
	for (size_t i = 0; !grid->decimal && i < grid->width; i++)
		if (grid->numeric[i])
			grid->decimal = decimal_of_column(grid, i);
}

static int read_value(const struct grid *grid, const struct csv_row *row, const char *cell,
		      double *value)
{
	double other = csv_number(cell, DECIMAL_COMMA);

	*value = csv_number(cell, grid->decimal);
	if (isnan(csv_number(cell, DECIMAL_UNKNOWN)))
		return error_set(-EBADMSG, "line %u: '%.80s' is not a plain number", row->line,
				 cell);
	if (isnan(*value))
		return error_set(-EBADMSG, "line %u: '%s' does not have the decimal %s of the other numbers",
				 row->line, cell,
				 grid->decimal == DECIMAL_POINT ? "point" : "comma");
	/* Where commas separate the fields, a point is a decimal point. */
	if (grid->decimal || *value == other ||
	    (grid->csv->separator == ',' && strchr(cell, '.')))
		return 0;
	return error_set(-EBADMSG, "line %u: '%s' could be %g or %g; say which with --decimal point or --decimal comma",
			 row->line, cell, *value, other);
}

static bool repeats_heading(const struct grid *grid, const char *const *cells)
{
	for (int axis = 0; grid->heading && axis < AXIS_COUNT; axis++)
		if (strcmp(cells[axis],
			   csv_cell(grid->csv, grid->heading, grid->columns[axis])))
			return false;
	return grid->heading;
}

static int read_rows(const struct grid *grid, struct normalisation *normalisation)
{
	u32 skipped = 0, first_skipped = 0;

	for_each_data_row(row, grid) {
		const char *cells[AXIS_COUNT] = {
			csv_cell(grid->csv, row, grid->columns[AXIS_X]),
			csv_cell(grid->csv, row, grid->columns[AXIS_Y]),
		};
		double x, y;
		int err;

		if (is_comment(grid, row) || repeats_heading(grid, cells) ||
		    (row->count == 1 && !csv_numbers_in(grid->csv, row)))
			continue;
		if (is_missing(cells[AXIS_X]) || is_missing(cells[AXIS_Y]) ||
		    is_summary(grid, row)) {
			first_skipped = first_skipped ?: row->line;
			skipped++;
			continue;
		}
		err = read_value(grid, row, cells[AXIS_X], &x) ?:
		      read_value(grid, row, cells[AXIS_Y], &y);
		if (err)
			return err;
		regression_add(&normalisation->regression, x, y, 1);
	}
	if (!skipped)
		return 0;
	return outcome_warn(&normalisation->notes, "rows_skipped",
			    "rows that lack a value, or are totals, are left out: %u, the first on line %u.",
			    skipped, first_skipped);
}

int normalisation_add_csv(struct normalisation *normalisation, const char *bytes, size_t len,
			  const struct column_choice *choice)
{
	__cleanup(csv_release) struct csv csv = {};
	struct grid grid = { .csv = &csv, .decimal = choice->decimal };
	int err = csv_read(&csv, bytes, len);

	if (err)
		return err;
	find_heading(&grid);
	err = find_numeric_columns(&grid) ?: choose_columns(&grid, choice);
	if (err)
		return err;
	choose_decimal(&grid);
	normalisation->x_name = column_name(&grid, grid.columns[AXIS_X]);
	normalisation->y_name = column_name(&grid, grid.columns[AXIS_Y]);
	if (!normalisation->x_name || !normalisation->y_name)
		return error_nomem();
	return read_rows(&grid, normalisation);
}
