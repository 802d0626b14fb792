// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "system/error.h"

static __thread struct error last;

struct error *error_last(void)
{
	return &last;
}

/* The arguments may point into the text that is being replaced. */
static void __printf(3, 0) compose(enum exit_code code, const char *cause, const char *fmt,
				   va_list args)
{
	struct error next = { .exit_code = code };
	int len = vsnprintf(next.text, sizeof(next.text), fmt, args);

	if (cause && len >= 0 && len < ERROR_TEXT_MAX - 3)
		snprintf(next.text + len, sizeof(next.text) - len, ": %.*s",
			 ERROR_TEXT_MAX - 3 - len, cause);
	last = next;
}

int error_set(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(EXIT_FAILED, NULL, fmt, args);
	va_end(args);
	return err;
}

int error_prefix(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(last.exit_code, last.text, fmt, args);
	va_end(args);
	return err;
}

int error_errno(const char *fmt, ...)
{
	int err = errno ? errno : EIO;
	va_list args;

	va_start(args, fmt);
	compose(EXIT_FAILED, strerror(err), fmt, args);
	va_end(args);
	return -err;
}

int error_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(EXIT_USAGE, NULL, fmt, args);
	va_end(args);
	return -EINVAL;
}

int error_missing(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	compose(EXIT_MISSING, NULL, fmt, args);
	va_end(args);
	return err;
}

int error_nomem(void)
{
	return error_set(-ENOMEM, "out of memory");
}
