/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DEVICE_H
#define _DPERF_DEVICE_H

struct file;

int dperf_device_register(void);
void dperf_device_unregister(void);
/* Takes a reference, or returns NULL if @fd is not an open /dev/dperf. */
struct file *dperf_device_get(unsigned int fd);

#endif /* _DPERF_DEVICE_H */
