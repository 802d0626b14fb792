/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function that fails returns a negative errno value and leaves a sentence
 * for the user behind. Callers pass the value up, and may put their own
 * context in front of the sentence. Only main() prints it and exits.
 */
#ifndef DPERF_SYSTEM_ERROR_H
#define DPERF_SYSTEM_ERROR_H

#include <errno.h>

#include "system/base.h"

#define ERROR_TEXT_MAX 1024

enum exit_code {
	EXIT_OK,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_MISSING,
	EXIT_REGRESSION,
};

/* Each thread has one. Copy it to hand a failure to another thread. */
struct error {
	enum exit_code exit_code;
	char text[ERROR_TEXT_MAX];
};

struct error *error_last(void);

/* Each of these returns a negative errno value: @err, where it is given. */
int __printf(2, 3) error_set(int err, const char *fmt, ...);
int __printf(2, 3) error_prefix(int err, const char *fmt, ...);
/* The text, a colon, and what errno says. */
int __printf(1, 2) error_errno(const char *fmt, ...);
int __printf(1, 2) error_usage(const char *fmt, ...);
/* A prerequisite is missing; the text says how to get it. */
int __printf(2, 3) error_missing(int err, const char *fmt, ...);
int error_nomem(void);

#endif /* DPERF_SYSTEM_ERROR_H */
