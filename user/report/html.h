/* SPDX-License-Identifier: GPL-2.0-only */
/* One self-contained page. The files in html/ draw it from the JSON that is put into it. */
#ifndef DPERF_REPORT_HTML_H
#define DPERF_REPORT_HTML_H

#include <stdio.h>

#include "analysis/compare/compare.h"
#include "analysis/stats/heatmap.h"
#include "analysis/slowest/slowest.h"

/* How many of the slowest a page shows. Its size is bounded by this. */
#define HTML_SLOWEST 10

int html_print_result(FILE *out, const struct result *result, const struct heatmaps *heatmaps,
		      const struct slowest *slowest);
/* With one of @heatmaps for each side. */
int html_print_comparison(FILE *out, const struct comparison *comparison,
			  struct heatmaps *const *heatmaps);

#endif /* DPERF_REPORT_HTML_H */
