// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/units.h"
#include "report/disturbance.h"
#include "report/section.h"
#include "system/text.h"

void disturbance_print(FILE *out, const struct result *result, const char *title, bool verbose)
{
	const struct disturbance *disturbance = &result->disturbance;
	struct quantity probes = units_time(result->all.driver.probe_ns);
	/* A reason that the user has chosen needs no words. */
	bool says_why = verbose || (result->has_workload && !result->setup->functions &&
				    !result->setup->layers);

	if (result->no_range)
		text_paragraph(out, FACT_INDENT, FACT "%s of probes taken out, by calibration alone%s%s",
			       title, probes.text, says_why ? ": " : "",
			       says_why ? result->no_range : "");
	else if (verbose)
		text_paragraph(out, FACT_INDENT,
			       FACT "%s of probes taken out, by calibration; in %s trial transfers they cost %.2f times that (%.2f to %.2f)",
			       title, probes.text, units_count(disturbance->transfers).text,
			       disturbance->ratio, disturbance->low, disturbance->high);
}

void json_put_range(struct json_object *to, const char *key, double low, double high)
{
	if (isnan(low)) {
		json_put_null(to, key);
		return;
	}
	to = json_put_array(to, key);
	json_put_number(to, NULL, low);
	json_put_number(to, NULL, high);
}

void json_put_disturbance(struct json_object *to, const struct disturbance *disturbance)
{
	if (!disturbance->transfers) {
		json_put_null(to, "trials");
		return;
	}
	to = json_put_object(to, "trials");
	json_put_count(to, "pairs", disturbance->pairs);
	json_put_count(to, "transfers", disturbance->transfers);
	json_put_count(to, "bytes", disturbance->bytes);
	json_put_number(to, "probe_ratio", disturbance->ratio);
	json_put_range(to, "probe_ratio_ci95", disturbance->low, disturbance->high);
}
