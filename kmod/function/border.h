/* SPDX-License-Identifier: GPL-2.0-only */
/* A border is a function through which a layer of the I/O stack is entered. */
#ifndef _DPERF_BORDER_H
#define _DPERF_BORDER_H

#include "../uapi/event.h"

struct dperf_config;
struct netlink_ext_ack;

enum dperf_border_kind {
	DPERF_BORDER_PLAIN,
	DPERF_BORDER_SWITCHES,		/* it gives the CPU to another task */
	/* From here on, its first argument tells which file it is called for. */
	DPERF_BORDER_TAKES_KIOCB,
	DPERF_BORDER_TAKES_FILE,
	DPERF_BORDER_TAKES_MAPPING,
	DPERF_BORDER_TAKES_FAULT,
};

struct dperf_border {
	u8 mark;		/* DPERF_FUNCTION_BORDER and the layer, as events have them; or 0 */
	u8 kind;
};

/* Finds those of the traced disks, and of the file systems of @config's files. */
int dperf_borders_find(const struct dperf_config *config, struct netlink_ext_ack *extack);
/* It does no harm without dperf_borders_find(). */
void dperf_borders_free(void);
/* Their addresses, with @more appended. */
unsigned long *dperf_border_addresses(unsigned long more, unsigned int *count);
/* @ip is where ftrace hooks a function. Any other than a border gives zeroes. */
struct dperf_border dperf_border_at(unsigned long ip);

#endif /* _DPERF_BORDER_H */
