/* SPDX-License-Identifier: GPL-2.0-only */
/* Where run, sweep, trace and report all end: from a capture to what the user sees. */
#ifndef DPERF_CLI_PRESENT_H
#define DPERF_CLI_PRESENT_H

#include "capture/reader.h"
#include "cli/selection.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
	FORMAT_PERFETTO,
	FORMAT_BLKTRACE,
	FORMAT_FOLDED,
	FORMAT_COUNT
};

extern const char *const format_names[FORMAT_COUNT];
extern const char *const text_or_json[FORMAT_JSON + 1];

#define FLAGS_FORMAT(to, names, help)					\
	FLAG_CHOICE("format", "FORMAT", to, names, help),		\
	FLAG_CONSTANT("json", to, FORMAT_JSON, "short for --format json")
#define FLAGS_ANY_FORMAT(to) \
	FLAGS_FORMAT(to, format_names, "text (default), json, csv, html, perfetto, blktrace or folded")

struct presentation {
	enum format format;
	bool verbose;
	struct filter filter;
	unsigned int slowest;	/* explain this many of the slowest, instead of the report */
	int log_fd;		/* open for appending, and stays the caller's; or -1 */
	const char *log_path;
};

#define PRESENTATION_DEFAULT { .format = FORMAT_TEXT, .log_fd = -1 }

/* A usage error if the format does not suit the flags. Ask before measuring anything. */
int present_check(const struct presentation *presentation, const struct setup *setup);
/* The result goes to stdout, its warnings to stderr, and a run's entry to the log. */
int present_capture(const struct capture *capture, const struct presentation *presentation);

#endif /* DPERF_CLI_PRESENT_H */
