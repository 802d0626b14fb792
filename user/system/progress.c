// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "system/progress.h"

#define BAR		"########################"
#define MAX_COLUMNS	80

static u64 drawn_at;
static int drawn_columns;

bool progress_is_wanted(void)
{
	/* A job in the background must not write over the shell's prompt. */
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

void progress_show(double done, const char *fmt, ...)
{
	struct winsize size = {};
	char line[MAX_COLUMNS];
	u64 now = clock_now();
	va_list args;
	int len;

	if (now - drawn_at < PROGRESS_INTERVAL_NS / 2 || !progress_is_wanted())
		return;
	done = min(max(done, 0.0), 1.0);
	len = snprintf(line, sizeof(line), "[%-*.*s] %3.0f%%  ", (int)strlen(BAR),
		       (int)(done * strlen(BAR)), BAR, 100 * done);
	va_start(args, fmt);
	vsnprintf(line + len, sizeof(line) - len, fmt, args);
	va_end(args);

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	drawn_columns = min(size.ws_col ?: MAX_COLUMNS, MAX_COLUMNS) - 1;
	drawn_at = now;
	fprintf(stderr, "\r%-*.*s", drawn_columns, drawn_columns, line);
}

void progress_clear(void)
{
	if (drawn_columns)
		fprintf(stderr, "\r%*s\r", drawn_columns, "");
	drawn_columns = 0;
	drawn_at = 0;
}
