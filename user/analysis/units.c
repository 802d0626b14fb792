// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/units.h"

static const struct quantity unknown = { "n/a" };

static struct quantity with_unit(struct quantity number, const char *unit)
{
	if (strcmp(number.text, unknown.text))
		strncat(number.text, unit, sizeof(number.text) - strlen(number.text) - 1);
	return number;
}

struct quantity units_count(double count)
{
	struct quantity result = {};
	char digits[24], *to = result.text;
	int len;

	if (!isfinite(count))
		return unknown;
	if (fabs(count) >= 1e20) {
		snprintf(result.text, sizeof(result.text), "%.3g", count);
		return result;
	}
	len = snprintf(digits, sizeof(digits), "%.0f", fabs(count));
	if (count < -0.5)
		*to++ = '-';
	for (int i = 0; i < len; i++) {
		if (i && (len - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return result;
}

struct quantity units_number(double value)
{
	double size = fabs(value);
	struct quantity result;

	if (!(size < 99.95) || size < 0.0005)
		return units_count(value);
	snprintf(result.text, sizeof(result.text), "%.*f",
		 size < 0.0995 ? 3 : size < 9.995 ? 2 : 1, value);
	return result;
}

static const struct time_unit {
	double ns;
	const char *name;
	struct quantity (*format)(double value);
} time_units[] = {
	{ 1, " ns", units_count }, { 1e3, " µs", units_number },
	{ 1e6, " ms", units_number }, { 1e9, " s", units_number },
};

static const struct time_unit *time_unit_for(double ns)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(time_units) - 1 && fabs(ns) >= 999.5 * time_units[i].ns)
		i++;
	return &time_units[i];
}

struct quantity units_time(double ns)
{
	const struct time_unit *unit = time_unit_for(ns);

	return with_unit(unit->format(ns / unit->ns), unit->name);
}

/* Three figures, or as many more as it takes to tell the ends apart, down to a nanosecond. */
static struct quantity range_in(const struct time_unit *unit, const double range_ns[2])
{
	double low = range_ns[0] / unit->ns, high = range_ns[1] / unit->ns;
	double decimals = fmin(fmax(ceil(-log10(high - low)), 0), log10(unit->ns));
	struct quantity result;

	if (strcmp(unit->format(low).text, unit->format(high).text) || !(high > low) || !decimals)
		snprintf(result.text, sizeof(result.text), "%.14s to %.14s", unit->format(low).text,
			 unit->format(high).text);
	else
		snprintf(result.text, sizeof(result.text), "%.*f to %.*f",
			 (int)lround(decimals), low, (int)lround(decimals), high);
	return result;
}

struct quantity units_time_within(double ns, const double range_ns[2])
{
	struct quantity result = units_time(ns);

	if (!isnan(range_ns[0]))
		snprintf(result.text, sizeof(result.text), "%.14s (%.30s)", units_time(ns).text,
			 range_in(time_unit_for(ns), range_ns).text);
	return result;
}

struct quantity units_micros_range(const double range_ns[2])
{
	return isnan(range_ns[0]) ? unknown : range_in(time_unit_for(NSEC_PER_USEC), range_ns);
}

struct quantity units_micros(double ns)
{
	return units_number(ns / 1e3);
}

struct quantity units_bytes(double bytes)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB" };
	size_t unit = 0;

	for (; bytes >= 1024 && unit < ARRAY_SIZE(units) - 1; unit++)
		bytes /= 1024;
	return with_unit(!unit || bytes == floor(bytes) ? units_count(bytes) : units_number(bytes),
			 units[unit]);
}

struct quantity units_rate(double bytes_per_s)
{
	return with_unit(units_number(bytes_per_s / 1e6), " MB/s");
}

struct quantity units_percent(double share)
{
	struct quantity result;

	if (!(fabs(share) < 0.0095) || share == 0)
		return with_unit(units_count(share * 100), "%");
	snprintf(result.text, sizeof(result.text), "%.1f%%", share * 100);
	return result;
}

struct quantity units_date(s64 seconds)
{
	struct quantity result;
	time_t time = seconds;
	struct tm utc;

	if (!gmtime_r(&time, &utc) || !strftime(result.text, sizeof(result.text), "%FT%TZ", &utc))
		return unknown;
	return result;
}

/* Just above 1, three figures are not enough to show a small change. */
struct quantity units_ratio(double ratio)
{
	struct quantity result;

	if (!(ratio > 0.1 && ratio < 1.25))
		return units_number(ratio);
	snprintf(result.text, sizeof(result.text), "%.3f", ratio);
	return result;
}
