/* SPDX-License-Identifier: GPL-2.0-only */
/* A stream that never blocks: a thread passes what is written on to another, at its reader's pace. */
#ifndef DPERF_SYSTEM_SPOOL_H
#define DPERF_SYSTEM_SPOOL_H

#include <pthread.h>
#include <stdio.h>

#include "system/array.h"

/* The caller sets the first three, and all else is zero. */
struct spool {
	FILE *target;
	size_t max_bytes;
	bool outlasts_full_disk;	/* what finds no space is lost, and that is no error */

	FILE *out;		/* to be written and flushed by one thread; NULL unless it is open */
	pthread_t thread;
	pthread_mutex_t lock;	/* of all below */
	pthread_cond_t changed;
	ARRAY(char) waiting;
	bool closing;
	bool has_lost;		/* something has been left out, or has found no space */
	int err;
};

int spool_open(struct spool *spool);
/* To be asked before each record. If so much waits already, the record is to be left out whole. */
bool spool_is_full(struct spool *spool);
/* Hands over what has been written. Fails if an earlier write to the target has. */
int spool_flush(struct spool *spool);
/* Waits until all has been passed on. */
int spool_close(struct spool *spool);

#endif /* DPERF_SYSTEM_SPOOL_H */
