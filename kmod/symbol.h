/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_SYMBOL_H
#define _DPERF_SYMBOL_H

#include <linux/kallsyms.h>

/* In between these two, the functions of a module that is unloaded keep their names. */
int dperf_symbols_keep(void);
void dperf_symbols_free(void);

/* "name", "name [module]", or else the empty text. */
void dperf_symbol_name(char name[KSYM_SYMBOL_LEN], unsigned long address);

#endif /* _DPERF_SYMBOL_H */
