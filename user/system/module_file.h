/* SPDX-License-Identifier: GPL-2.0-only */
/* dperf.ko as a file: where it is, and why the kernel would not take it. */
#ifndef DPERF_SYSTEM_MODULE_FILE_H
#define DPERF_SYSTEM_MODULE_FILE_H

#include "system/base.h"

bool module_file_is_loaded(void);
bool module_file_is_installed(const char *release);
/* Runs modprobe. */
int module_file_load(void);
/*
 * For a module that is neither loaded nor installed for the kernel @release:
 * always fails, with the reason and the cure. @tree is where it may have been built.
 */
int module_file_diagnose(const char *release, const char *tree);

/* CAP_SYS_ADMIN in the initial user namespace. */
bool process_is_privileged(void);

#endif /* DPERF_SYSTEM_MODULE_FILE_H */
