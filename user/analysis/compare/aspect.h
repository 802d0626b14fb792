/* SPDX-License-Identifier: GPL-2.0-only */
/* The things besides its figures in which one capture may differ from another. */
#ifndef DPERF_ANALYSIS_COMPARE_ASPECT_H
#define DPERF_ANALYSIS_COMPARE_ASPECT_H

#include "analysis/result.h"
#include "analysis/units.h"

#define ASPECT_TEXT_MAX ENVIRONMENT_TEXT_MAX

/* It is a text, an amount or a list of named settings. */
struct aspect {
	const char *key, *title;
	/* Leaves @value empty if there is nothing to say. */
	void (*describe)(char *value, const struct result *result, const struct aspect *aspect);
	size_t offset;		/* for @describe; or of the list in struct environment */
	/* For what always varies a little: the amount, and the ratio that counts as different. */
	double (*amount)(const struct result *result);
	double tolerance;
	struct quantity (*format)(double amount);
	bool is_list;
	bool absence_counts;	/* in a list: a setting that some capture lacks is a difference */
	/* An older capture's silence says nothing. */
	bool since_format_2, since_format_3;
};

/* It ends with an empty row. */
extern const struct aspect aspects[];

#endif /* DPERF_ANALYSIS_COMPARE_ASPECT_H */
