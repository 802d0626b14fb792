/* SPDX-License-Identifier: GPL-2.0-only */
/* The cells of a CSV file, whichever separator it was saved with, and the numbers in them. */
#ifndef DPERF_ANALYSIS_FIT_CSV_H
#define DPERF_ANALYSIS_FIT_CSV_H

#include "system/array.h"

#define SHEET_MAX_BYTES (16U << 20)

enum decimal { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA };

struct sheet_row {
	u32 line;		/* in the file, from 1 */
	u32 first, count;	/* its cells, without the empty ones at its end */
};

struct sheet {
	char separator;
	ARRAY(char) text;
	ARRAY(u32) cells;		/* offsets into the text */
	ARRAY(struct sheet_row) rows;	/* blank ones are left out */
};

/* Fills in a zeroed sheet from untrusted bytes. Free it either way. */
int sheet_parse(struct sheet *sheet, const char *bytes, size_t len);
void sheet_free(struct sheet *sheet);

/* Without surrounding blanks. Beyond the end of the row it is empty. */
const char *sheet_cell(const struct sheet *sheet, const struct sheet_row *row, size_t column);
/* The cell's value with this decimal sign, or NAN. With DECIMAL_UNKNOWN, either will do. */
double sheet_number(const char *cell, enum decimal decimal);
/* How many cells of the row are numbers. */
size_t sheet_numbers_in(const struct sheet *sheet, const struct sheet_row *row);

#endif /* DPERF_ANALYSIS_FIT_CSV_H */
