// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <iconv.h>
#include <fnmatch.h>
#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "system/error.h"
#include "system/text.h"

#define PARAGRAPH_COLUMNS	80U
#define INVALID			((wchar_t)-1)

enum medium { MEDIUM_ESCAPED, MEDIUM_UTF8, MEDIUM_ASCII };

const struct terminal *text_terminal(void)
{
	static struct terminal terminal;
	static bool known;
	const char *no_colour = getenv("NO_COLOR"), *columns = getenv("COLUMNS");
	const char *type = getenv("TERM");
	struct winsize size;

	if (known)
		return &terminal;
	known = true;
	setlocale(LC_CTYPE, "");
	terminal.utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	terminal.colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
			  type && strcmp(type, "dumb");
	if (columns && atoi(columns) > 0)
		terminal.columns = atoi(columns);
	else if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		terminal.columns = size.ws_col;
	return &terminal;
}

/*
 * Returns the length of the first character, which is INVALID if it is none. Text is
 * UTF-8 whatever locales there are, so that a capture reads the same everywhere.
 */
static size_t decode(const char *text, wchar_t *c)
{
	static iconv_t utf8;
	char *from = (char *)text, *to = (char *)c;
	size_t left = strnlen(text, 4), room = sizeof(*c);

	*c = (u8)*text;
	if (*c < 0x80)
		return 1;
	utf8 = utf8 ?: iconv_open("WCHAR_T", "UTF-8");
	iconv(utf8, &from, &left, &to, &room);
	if (!room && *c <= 0x10ffff)
		return from - text;
	*c = INVALID;
	return 1;
}

/* Controls beyond ASCII's first 32, and the marks that break a line or turn it round. */
static bool is_hazard(wchar_t c)
{
	return c == INVALID || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static const char *in_ascii(wchar_t c)
{
	switch (c) {
	case L'µ':
		return "u";
	case L'±':
		return "+-";
	case L'×':
		return "x";
	case L'²':
		return "2";
	}
	return NULL;
}

static char *convert(const char *text, enum medium medium)
{
	char *result, *to;
	size_t len;
	wchar_t c;

	text = text ?: "";
	result = calloc(strlen(text) + 1, sizeof("\\xNN"));
	if (!result) {
		error_nomem();
		return NULL;
	}
	for (to = result; *text; text += len) {
		len = decode(text, &c);
		if (medium == MEDIUM_ESCAPED) {
			to = is_hazard(c) ? stpcpy(to, "\ufffd") : mempcpy(to, text, len);
		} else if (medium == MEDIUM_ASCII && in_ascii(c)) {
			to = stpcpy(to, in_ascii(c));
		} else if (is_hazard(c) || c < ' ' || (medium == MEDIUM_ASCII && len > 1)) {
			for (size_t i = 0; i < len; i++)
				to += sprintf(to, "\\x%02x", (u8)text[i]);
		} else {
			to = mempcpy(to, text, len);
		}
	}
	return result;
}

void string_copy(char *to, size_t size, const char *from)
{
	size_t len = strnlen(from, size - 1);

	memmove(to, from, len);
	to[len] = 0;
}

void string_append(char *to, size_t size, const char *separator, const char *part)
{
	size_t len = strlen(to);

	if (part && *part)
		snprintf(to + len, size - len, "%s%s", len ? separator : "", part);
}

bool text_matches(const char *text, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, text, 0))
		patterns++;
	return *patterns;
}

int text_keep(char **to, const char *text)
{
	*to = text ? strdup(text) : NULL;
	return text && !*to ? error_nomem() : 0;
}

char *text_valid(const char *text)
{
	return convert(text, MEDIUM_ESCAPED);
}

char *text_printable(const char *text)
{
	return convert(text, text_terminal()->utf8 ? MEDIUM_UTF8 : MEDIUM_ASCII);
}

static size_t width_of(const char *text, size_t len)
{
	size_t width = 0;
	wchar_t c;

	for (const char *end = text + len; text < end;) {
		text += decode(text, &c);
		width += wcwidth(c) < 0 ? 1 : wcwidth(c);
	}
	return width;
}

size_t text_width(const char *printable)
{
	return width_of(printable, strlen(printable));
}

char *text_shorten(const char *printable, size_t columns)
{
	const char *const dots = "...";
	size_t half = time_since(strlen(dots), columns) / 2, head = 0;
	const char *tail = printable;
	char *result;
	wchar_t c;

	if (text_width(printable) <= columns)
		return strdup(printable);
	while (width_of(printable, head + 1) <= half)
		head += decode(printable + head, &c);
	for (size_t left = text_width(printable); left > half; tail += decode(tail, &c))
		left -= width_of(tail, 1);
	return asprintf(&result, "%.*s%s%s", (int)head, printable, dots, tail) < 0 ? NULL : result;
}

static __printf(1, 0) char *format_printable(const char *fmt, va_list args)
{
	char *raw, *text;

	if (vasprintf(&raw, fmt, args) < 0)
		return NULL;
	text = text_printable(raw);
	free(raw);
	return text;
}

void text_line(FILE *out, const char *fmt, ...)
{
	__autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = format_printable(fmt, args);
	va_end(args);
	fprintf(out, "%s\n", text ?: "");
}

/* The length of a word. A number and its unit, as in "1.54 s,", count as one. */
static size_t word_length(const char *at)
{
	static const char *const units[] = { "ns", "µs", "us", "ms", "s", "B", "KiB", "MiB", "GiB" };
	size_t len = strcspn(at, " ");

	for (size_t i = 0; len && isdigit((u8)at[len - 1]) && at[len] && i < ARRAY_SIZE(units); i++)
		if (!strncmp(at + len + 1, units[i], strlen(units[i])) &&
		    !isalpha((u8)at[len + 1 + strlen(units[i])]))
			return len + 1 + strcspn(at + len + 1, " ");
	return len;
}

void text_paragraph(FILE *out, int indent, const char *fmt, ...)
{
	size_t columns = min(text_terminal()->columns ?: PARAGRAPH_COLUMNS, PARAGRAPH_COLUMNS);
	__autofree char *text = NULL;
	size_t used = 0;
	va_list args;

	va_start(args, fmt);
	text = format_printable(fmt, args);
	va_end(args);
	for (const char *at = text ?: ""; *at;) {
		size_t gap = strspn(at, " "), len = gap + word_length(at + gap);

		if (used && used + width_of(at, len) > columns) {
			fprintf(out, "\n%*s", indent, "");
			used = indent;
			at += gap;
			len -= gap;
		}
		fwrite(at, 1, len, out);
		used += width_of(at, len);
		at += len;
	}
	fputc('\n', out);
}

void text_csv_field(FILE *out, const char *text)
{
	__autofree char *field = convert(text, MEDIUM_UTF8);
	bool formula, quoted;

	if (!field || !*field)
		return;
	formula = strspn(field + strspn(field, " "), "=+-@");
	quoted = formula || strpbrk(field, "\",;");
	if (quoted)
		fputs(formula ? "\"'" : "\"", out);
	for (const char *at = field; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (quoted)
		fputc('"', out);
}
