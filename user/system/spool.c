// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "system/error.h"
#include "system/signal.h"
#include "system/spool.h"

static ssize_t spool_write(void *context, const char *data, size_t bytes)
{
	struct spool *spool = context;

	pthread_mutex_lock(&spool->lock);
	if (array_reserve(&spool->waiting, spool->waiting.count + bytes)) {
		memcpy(spool->waiting.at + spool->waiting.count, data, bytes);
		spool->waiting.count += bytes;
	} else {
		spool->err = -ENOMEM;
	}
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	return bytes;
}

/* The lock is held, but not while the target blocks. */
static void batch_pass_on(struct spool *spool)
{
	typeof(spool->waiting) batch = spool->waiting;
	int err = 0;

	spool->waiting = (typeof(batch)) {};
	pthread_mutex_unlock(&spool->lock);
	if (fwrite(batch.at, batch.count, 1, spool->target) != 1 || fflush(spool->target))
		err = -errno;
	array_free(&batch);
	pthread_mutex_lock(&spool->lock);
	if (spool->outlasts_full_disk && (err == -ENOSPC || err == -EDQUOT)) {
		clearerr(spool->target);
		spool->has_lost = true;
	} else if (err) {
		spool->err = err;
	}
}

static void *pass_on(void *context)
{
	struct spool *spool = context;

	pthread_mutex_lock(&spool->lock);
	while (!spool->err && (spool->waiting.count || !spool->closing)) {
		if (spool->waiting.count)
			batch_pass_on(spool);
		else
			pthread_cond_wait(&spool->changed, &spool->lock);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

int spool_open(struct spool *spool)
{
	sigset_t interrupts, old;
	int err;

	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	spool->out = fopencookie(spool, "w", (cookie_io_functions_t) { .write = spool_write });
	if (!spool->out)
		return error_nomem();
	/* They are to wake the caller. */
	interrupt_signals(&interrupts);
	pthread_sigmask(SIG_BLOCK, &interrupts, &old);
	err = pthread_create(&spool->thread, NULL, pass_on, spool);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!err)
		return 0;
	fclose(spool->out);
	spool->out = NULL;
	return error_set(-err, "cannot start a thread: %s", strerror(err));
}

/* As much again may be on its way. */
bool spool_is_full(struct spool *spool)
{
	bool is_full;

	pthread_mutex_lock(&spool->lock);
	is_full = spool->waiting.count >= spool->max_bytes / 2;
	spool->has_lost |= is_full;
	pthread_mutex_unlock(&spool->lock);
	return is_full;
}

static int failure(int err)
{
	if (!err)
		return 0;
	errno = -err;
	return error_errno("cannot write to standard output");
}

int spool_flush(struct spool *spool)
{
	int err;

	fflush(spool->out);
	pthread_mutex_lock(&spool->lock);
	err = spool->err;
	pthread_mutex_unlock(&spool->lock);
	return failure(err);
}

int spool_close(struct spool *spool)
{
	if (!spool->out)
		return 0;
	fclose(spool->out);
	spool->out = NULL;
	pthread_mutex_lock(&spool->lock);
	spool->closing = true;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	pthread_join(spool->thread, NULL);
	array_free(&spool->waiting);
	return failure(spool->err);
}
