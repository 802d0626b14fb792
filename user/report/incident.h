/* SPDX-License-Identifier: GPL-2.0-only */
/* Incidents, and requests that have not ended. Times count from @epoch. */
#ifndef DPERF_REPORT_INCIDENT_H
#define DPERF_REPORT_INCIDENT_H

#include "report/slowest.h"

/* "read of 4 KiB on sda by dd (pid 7), 3.90 s old, last seen in the device" */
struct incident_text unfinished_phrase(const struct unfinished *unfinished,
				       const struct setup *setup);
void incidents_print(FILE *out, const struct result *result);

/* The first puts its keys straight into @to, and the second "incidents" and "unfinished". */
void json_put_unfinished(struct json_object *to, const struct unfinished *unfinished,
			 const struct setup *setup, u64 epoch);
void json_put_incidents(struct json_object *to, const struct incidents *incidents,
			const struct setup *setup, u64 epoch, bool only_new);

#endif /* DPERF_REPORT_INCIDENT_H */
