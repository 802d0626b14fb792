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

struct quantity units_time(double ns)
{
	if (fabs(ns) < 999.5)
		return with_unit(units_count(ns), " ns");
	if (fabs(ns) < 999.5e3)
		return with_unit(units_number(ns / 1e3), " µs");
	if (fabs(ns) < 999.5e6)
		return with_unit(units_number(ns / 1e6), " ms");
	return with_unit(units_number(ns / 1e9), " s");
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
