/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives the kernel's functions their ids and names while a capture runs. No address is stored. */
#ifndef DPERF_CAPTURE_SYMBOLS_H
#define DPERF_CAPTURE_SYMBOLS_H

#include "capture/module.h"

struct known_address {
	u64 address;
	u32 id;		/* of the function around it; 0 if that has no name, or there are too many */
	s64 lateness;	/* the sampler's: its late samples there, less the others */
};

/* Start with all zeroes but @module. */
struct symbols {
	struct module *module;
	ARRAY(char *) names;	/* by id, as "name" or "name [module]"; id 0 has none */
	size_t saved;		/* how many of them are in the capture file */
	void *addresses;	/* a tsearch() tree */
};

/* Asks the module for the functions that its tracer has met since the last time. */
int symbols_fetch_traced(struct symbols *symbols);
/* What is found lasts as long as @symbols. */
int symbols_find(struct symbols *symbols, u64 address, struct known_address **out);
/* Appends the names that are new to the capture. */
int symbols_save(struct symbols *symbols, int fd);
void symbols_free(struct symbols *symbols);

#endif /* DPERF_CAPTURE_SYMBOLS_H */
