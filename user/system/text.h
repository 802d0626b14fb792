/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Labels, paths and process names are bytes that anyone may have chosen. These
 * make them harmless wherever they are shown. NULL is taken as the empty text.
 */
#ifndef DPERF_SYSTEM_TEXT_H
#define DPERF_SYSTEM_TEXT_H

#include <stdio.h>

#include "system/base.h"

struct terminal {
	bool utf8;		/* the locale's encoding */
	bool colour;		/* stdout is a terminal, and NO_COLOR is not set */
	unsigned int columns;	/* COLUMNS, or the terminal's width; 0 if there is no limit */
};

/* The first call sets LC_CTYPE from the environment, so make it on the main thread. */
const struct terminal *text_terminal(void);

/* Both cut the text short if need be. An empty @part adds nothing, and the first no @separator. */
void string_copy(char *to, size_t size, const char *from);
void string_append(char *to, size_t size, const char *separator, const char *part);
/* Stores a copy of @text, which may be NULL. */
int text_keep(char **to, const char *text);
/* Whether it matches one of the shell patterns, which end with a NULL. */
bool text_matches(const char *text, const char *const *patterns);

/*
 * Each returns a text to free(), or NULL with the error set.
 *
 * text_valid() is for formats with escapes of their own, such as JSON and HTML:
 * it gives valid UTF-8, in which the only control characters are ASCII's.
 *
 * text_printable() is for the terminal. What would not print there becomes
 * \xNN; outside UTF-8, the signs that reports use are spelled in ASCII.
 */
char *text_valid(const char *text);
char *text_printable(const char *text);

/* The columns that a printable text takes. */
size_t text_width(const char *printable);
/* A copy to free() that takes at most so many, with dots for its middle if need be. */
char *text_shorten(const char *printable, size_t columns);

/* One printable line. The newline is added. */
void __printf(2, 3) text_line(FILE *out, const char *fmt, ...);
/* The same, broken between words to fit 80 columns. Later lines get @indent spaces. */
void __printf(3, 4) text_paragraph(FILE *out, int indent, const char *fmt, ...);
/* One CSV field on one line, which no spreadsheet takes for a formula. */
void text_csv_field(FILE *out, const char *text);

#endif /* DPERF_SYSTEM_TEXT_H */
