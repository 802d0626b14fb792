/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as users write them. Signs, blanks and trailing junk are usage errors. */
#ifndef DPERF_SYSTEM_NUMBER_H
#define DPERF_SYSTEM_NUMBER_H

#include "system/base.h"

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define TIB (1ULL << 40)

enum unit {
	UNIT_COUNT,	/* 12 */
	UNIT_SIZE,	/* 512, 4k, 1.5MiB: all powers of 1024 */
	UNIT_TIME,	/* 2 (seconds), 1.5s, 20ms, 500us, 5m; in nanoseconds */
};

/* A number that is not within @least and @most is refused, and the error states them. */
int number_parse(const char *text, enum unit unit, u64 least, u64 most, u64 *out);
int number_parse_real(const char *text, double least, double most, double *out);

struct number_text {
	char text[32];
};

/* Exactly, in the largest unit that divides it: "128KiB", "20ms". It can be parsed again. */
struct number_text number_format(u64 value, enum unit unit);
#define number_text(value, unit) (number_format(value, unit).text)

#endif /* DPERF_SYSTEM_NUMBER_H */
