/* SPDX-License-Identifier: GPL-2.0-only */
/* The cells of a CSV file, whichever separator it was saved with, and the numbers in them. */
#ifndef DPERF_ANALYSIS_FIT_CSV_H
#define DPERF_ANALYSIS_FIT_CSV_H

#include "system/array.h"

#define CSV_MAX_BYTES (16U << 20)

enum decimal { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA };

struct csv_row {
	u32 line;		/* in the file, from 1 */
	u32 first, count;	/* its cells, without the empty ones at its end */
};

struct csv {
	char separator;
	ARRAY(char) text;
	ARRAY(u32) cells;		/* offsets into the text */
	ARRAY(struct csv_row) rows;	/* blank ones are left out */
};

/* Fills in a zeroed csv from untrusted bytes. Free it either way. */
int csv_read(struct csv *csv, const char *bytes, size_t len);
void csv_release(struct csv *csv);

/* Without surrounding blanks. Beyond the end of the row it is empty. */
const char *csv_cell(const struct csv *csv, const struct csv_row *row, size_t column);
/* The cell's value with this decimal sign, or NAN. With DECIMAL_UNKNOWN, either will do. */
double csv_number(const char *cell, enum decimal decimal);
/* How many cells of the row are numbers. */
size_t csv_numbers_in(const struct csv *csv, const struct csv_row *row);

#endif /* DPERF_ANALYSIS_FIT_CSV_H */
