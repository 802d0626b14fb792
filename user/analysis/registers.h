/* SPDX-License-Identifier: GPL-2.0-only */
/* Accesses to the disks' controllers, per request. They are counts, and never become a time. */
#ifndef DPERF_ANALYSIS_REGISTERS_H
#define DPERF_ANALYSIS_REGISTERS_H

#include "analysis/functions/names.h"

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_COUNT };

extern const char *const access_names[ACCESS_COUNT];

struct register_function {
	struct function_name name;
	double per_request[ACCESS_COUNT];
};

/* With --functions: the one with the most accesses first. They add up to the driver's figures. */
struct register_functions {
	struct register_function *at;
	size_t count, room;
};

struct registers {
	bool counted;
	struct function_names names;
	struct register_functions functions;
};

struct result;

/*
 * Fills in the result's, its repeats' and its points' figures. A count covers all of a window, so
 * there are none if a filter or a loss leaves only some of the requests.
 */
int registers_finish(struct result *result, const struct meta *meta);
void registers_free(struct result *result);

/* The entry of that name, which is added if it is new. NULL if memory ran out. */
struct register_function *register_function_find(struct register_functions *functions,
						 struct function_name name);

#endif /* DPERF_ANALYSIS_REGISTERS_H */
