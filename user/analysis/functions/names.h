/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions by name, whatever their ids in a capture and however the compiler cloned them. */
#ifndef DPERF_ANALYSIS_FUNCTIONS_NAMES_H
#define DPERF_ANALYSIS_FUNCTIONS_NAMES_H

#include "timeline/function_tree.h"

struct function_name {
	const char *name;
	const char *module;	/* NULL for the kernel itself */
};

/* All zeroes is an empty one. */
struct function_names {
	ARRAY(struct function_name) list;
};

/*
 * The index of a function, which is added if it is new. @symbol is as the kernel
 * prints it, "f.isra.0 [module]", unless @module is given apart.
 */
int function_names_find(struct function_names *names, const char *symbol, const char *module);
/* Of an index, or of an enum pseudo_function. */
struct function_name function_name_of(const struct function_names *names, u32 function);
/* For function_tree_add(): to free(), with every function unknown and the pseudo ones as they are. */
u32 *function_renaming_new(void);
void function_names_free(struct function_names *names);

#endif /* DPERF_ANALYSIS_FUNCTIONS_NAMES_H */
