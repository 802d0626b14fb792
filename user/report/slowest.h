/* SPDX-License-Identifier: GPL-2.0-only */
/* Slow calls and requests, explained. docs/slow-programs.md reads an example. */
#ifndef DPERF_REPORT_SLOWEST_H
#define DPERF_REPORT_SLOWEST_H

#include "analysis/slowest/slowest.h"
#include "report/json.h"

struct phrase {
	char text[512];
};

/* "read of 4 KiB on sda at sector 96 by dd (pid 7)". It is not yet made printable. */
struct phrase io_phrase(const struct io *io);
/* "irq 14", "timer" */
struct phrase activity_phrase(const struct activity *activity);

void slowest_print_text(FILE *out, const struct slowest *slowest);

/* These put their keys straight into @to. Times count from @epoch. */
void json_put_io(struct json_object *to, const struct io *io, u64 epoch);
void json_put_cause(struct json_object *to, const struct io *io, const struct cause *cause,
		    const struct setup *setup);
void json_put_slowest(struct json_object *to, const struct slowest *slowest);

#endif /* DPERF_REPORT_SLOWEST_H */
