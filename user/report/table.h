/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligned columns of harmless text. The first row is the heading. */
#ifndef DPERF_REPORT_TABLE_H
#define DPERF_REPORT_TABLE_H

#include <stdio.h>

#include "analysis/units.h"

struct text_table;

/*
 * One letter for each column: l or r, the side that it is aligned to. Those in
 * capitals are left out, the last first, where the terminal is too narrow. If
 * that is not enough, long names lose their middles. A column with nothing below
 * its heading is always left out.
 *
 * Running out of memory shows only in table_print(), which frees the table.
 */
struct text_table *table_new(const char *columns);
void table_row(struct text_table *table);
void __printf(2, 3) table_cell(struct text_table *table, const char *fmt, ...);
void table_cells(struct text_table *table, const char *const *cells, size_t count);
int table_print(struct text_table *table, FILE *out);

/* More cells, each a string; and the same in a new row. */
#define table_more(table, ...)						\
	table_cells(table, (const char *const[]){ __VA_ARGS__ },	\
		    ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ })))
#define table_add(table, ...) (table_row(table), table_more(table, __VA_ARGS__))

/* A bar of up to @columns characters, at most 15, for a share from 0 to 1. NAN gives none. */
struct quantity table_bar(double share, unsigned int columns);

#endif /* DPERF_REPORT_TABLE_H */
