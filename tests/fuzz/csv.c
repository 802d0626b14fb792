// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes, as the CSV file of fit. */
#include "report/json.h"
#include "report/fit.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct column_choice choices[] = {
		{}, { .x = "x" }, { .x = "2", .y = "1", .decimal = DECIMAL_COMMA },
	};
	static FILE *nowhere;
	struct normalisation normalisation = {};

	nowhere = nowhere ?: fopen("/dev/null", "we");
	if (!normalisation_add_csv(&normalisation, (const char *)data, size,
				   &choices[size % ARRAY_SIZE(choices)]) &&
	    !normalisation_finish(&normalisation)) {
		line_print(nowhere, &normalisation);
		json_print(nowhere, line_to_json(&normalisation));
	}
	normalisation_free(&normalisation);
	return 0;
}
