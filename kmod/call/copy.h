/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_COPY_H
#define _DPERF_COPY_H

/* Needs kprobes that fire. Without these hooks, such writes have no file. */
void dperf_copies_attach(void);
void dperf_copies_detach(void);

#endif /* _DPERF_COPY_H */
