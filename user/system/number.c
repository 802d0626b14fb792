// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "system/error.h"
#include "system/number.h"

#define DIGITS "0123456789"

struct suffix {
	const char *name;
	u64 factor;
};

/* In each list, the spellings that are printed come first, largest first. */
static const struct suffix count_suffixes[] = { { "", 1 }, {} };

static const struct suffix size_suffixes[] = {
	{ "TiB", TIB }, { "GiB", GIB }, { "MiB", MIB }, { "KiB", KIB }, { "", 1 }, { "B", 1 },
	{ "T", TIB }, { "G", GIB }, { "M", MIB }, { "K", KIB },
	{ "TB", TIB }, { "GB", GIB }, { "MB", MIB }, { "KB", KIB }, {}
};

static const struct suffix time_suffixes[] = {
	{ "h", 3600 * NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC }, { "s", NSEC_PER_SEC },
	{ "ms", NSEC_PER_MSEC }, { "us", NSEC_PER_USEC }, { "ns", 1 },
	{ "", NSEC_PER_SEC }, { "min", 60 * NSEC_PER_SEC }, { "µs", NSEC_PER_USEC }, {}
};

static const struct {
	const struct suffix *suffixes;
	const char *example;
} units[] = {
	[UNIT_COUNT] = { count_suffixes, "a whole number" },
	[UNIT_SIZE] = { size_suffixes, "a size such as 512, 4k or 16M" },
	[UNIT_TIME] = { time_suffixes, "a time such as 500us, 20ms, 1.5s or 2m" },
};

struct number_text number_format(u64 value, enum unit unit)
{
	const struct suffix *suffix = units[unit].suffixes;
	struct number_text out = { "0" };

	while (value % suffix->factor)
		suffix++;
	if (value)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "%s", value / suffix->factor,
			 suffix->name);
	return out;
}

int number_parse(const char *text, enum unit unit, u64 least, u64 most, u64 *out)
{
	const struct suffix *suffix = units[unit].suffixes;
	size_t len = strspn(text, DIGITS);
	long double value;

	if (text[len] == '.' && unit != UNIT_COUNT && strspn(text + len + 1, DIGITS))
		len += 1 + strspn(text + len + 1, DIGITS);
	while (suffix->name && strcasecmp(suffix->name, text + len))
		suffix++;
	if (!len || !suffix->name)
		return error_usage("'%s' is not %s", text, units[unit].example);

	value = strtold(text, NULL) * suffix->factor;
	if (unit == UNIT_TIME)
		value = roundl(value);
	if (value < least || value > most || value >= 0x1p64L)
		return error_usage("%s is not between %s and %s", text, number_text(least, unit),
				   number_text(most, unit));
	if (value != floorl(value))
		return error_usage("%s is not a whole number of bytes", text);
	*out = value;
	return 0;
}

int number_parse_real(const char *text, double least, double most, double *out)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || text[strspn(text, DIGITS ".eE+-")])
		return error_usage("'%s' is not a number", text);
	if (!(value >= least && value <= most))
		return error_usage("%s is not between %.10g and %.10g", text, least, most);
	*out = value;
	return 0;
}
