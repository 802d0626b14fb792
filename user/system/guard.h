/* SPDX-License-Identifier: GPL-2.0-only */
/* The only way in which a device or an existing file is opened for writing. */
#ifndef DPERF_SYSTEM_GUARD_H
#define DPERF_SYSTEM_GUARD_H

#include <sys/stat.h>

#include "system/base.h"

/*
 * Returns a descriptor, which holds a device exclusively. What is in use is
 * refused with -EBUSY, and without @force so is, with -EEXIST, what holds a
 * signature or cannot be searched for one.
 */
int guard_open(const char *path, bool force);

/* The part of that which opens nothing. @path is for the message. */
int guard_check_unused(const char *path, const struct stat *file);

#endif /* DPERF_SYSTEM_GUARD_H */
