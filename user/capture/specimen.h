/* SPDX-License-Identifier: GPL-2.0-only */
/* One file of each file system on the traced disks, from which the module reads its operations. */
#ifndef DPERF_CAPTURE_SPECIMEN_H
#define DPERF_CAPTURE_SPECIMEN_H

#include "capture/meta.h"
#include "uapi/dperf.h"

struct specimens {
	int fds[DPERF_MAX_FILE_SYSTEMS];
	size_t count;
};

/* Start with all zeroes, and close them either way. @disk_fd stands for all block devices. */
int specimens_open(struct specimens *specimens, const struct setup *setup, int disk_fd);
void specimens_close(struct specimens *specimens);

#endif /* DPERF_CAPTURE_SPECIMEN_H */
