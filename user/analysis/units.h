/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Quantities in words, to three figures. Each is returned by value, so that
 * units_time(ns).text can be an argument. NAN is "n/a".
 */
#ifndef DPERF_ANALYSIS_UNITS_H
#define DPERF_ANALYSIS_UNITS_H

#include "system/base.h"

struct quantity {
	char text[48];
};

struct quantity units_number(double value);	/* 0.25, 12.3, 1,234 */
struct quantity units_count(double count);	/* 12,800 */
struct quantity units_time(double ns);		/* 840 ns, 4.10 µs, 1.20 s */
struct quantity units_micros(double ns);	/* in µs, without the unit */
/* 814 ns (760 to 870), or only the time if the range is NAN. */
struct quantity units_time_within(double ns, const double range_ns[2]);
struct quantity units_micros_range(const double range_ns[2]);	/* 107.6 to 107.9 */
struct quantity units_bytes(double bytes);	/* 512 B, 4 KiB, 1.50 MiB */
struct quantity units_rate(double bytes_per_s);	/* 19.0 MB/s */
struct quantity units_percent(double share);	/* 0.4%, 37% */
struct quantity units_ratio(double ratio);	/* 1.052, 12.3 */
struct quantity units_date(s64 seconds);	/* 2026-02-01T12:00:00Z */

static inline const char *units_plural(double count)
{
	return count == 1 ? "" : "s";
}

#endif /* DPERF_ANALYSIS_UNITS_H */
