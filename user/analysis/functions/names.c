// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/functions/names.h"
#include "analysis/layers.h"
#include "system/error.h"

static const char *const pseudo_names[FUNCTION_COUNT] = {
	[FUNCTION_SUBMIT]	= "submit",
	[FUNCTION_IRQ]		= "irq",
	[FUNCTION_WORKER]	= "worker",
	[FUNCTION_COMPLETE]	= "complete",
	[FUNCTION_POLL]		= "poll",
	[FUNCTION_MASKED]	= "(interrupts off)",
	[FUNCTION_OUTSIDE]	= "(outside any function)",
	[FUNCTION_UNSAMPLED]	= "(no samples)",
	[FUNCTION_UNKNOWN]	= "(unknown)",
};

int function_names_find(struct function_names *names, const char *symbol, const char *module)
{
	const char *bracket = strchr(symbol, '[');
	char *name __autofree = strndup(symbol, strcspn(symbol, ". "));
	char *owner __autofree = bracket ? strndup(bracket + 1, strcspn(bracket + 1, "]")) :
					   strdup(module ?: "");
	struct function_name *added;

	if (!name || !owner)
		return error_nomem();
	array_for_each(known, &names->list) {
		if (!strcmp(known->name, name) && !strcmp(known->module ?: "", owner))
			return known - names->list.at;
	}
	if (names->list.count == DPERF_MAX_FUNCTIONS)
		return FUNCTION_UNKNOWN;
	added = array_add(&names->list);
	if (!added)
		return -ENOMEM;
	*added = (struct function_name) { name, *owner ? owner : NULL };
	name = NULL;
	if (added->module)
		owner = NULL;
	return added - names->list.at;
}

struct function_name function_name_of(const struct function_names *names, u32 function)
{
	if (function < names->list.count)
		return names->list.at[function];
	if (function >= FUNCTION_LAYER && function <= FUNCTION_LAST_ROOT)
		return (struct function_name) { .name = cpu_layer_names[function - FUNCTION_LAYER] };
	return (struct function_name) { .name = pseudo_names[function] };
}

u32 *function_renaming_new(void)
{
	u32 *renaming = calloc(FUNCTION_COUNT, sizeof(*renaming));

	for (u32 function = 0; renaming && function < FUNCTION_COUNT; function++)
		renaming[function] = function < DPERF_MAX_FUNCTIONS ? FUNCTION_UNKNOWN : function;
	return renaming;
}

void function_names_free(struct function_names *names)
{
	array_for_each(name, &names->list) {
		free((char *)name->name);
		free((char *)name->module);
	}
	array_free(&names->list);
}
