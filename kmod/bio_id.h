/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the disk cannot encrypt, blk-crypto's fallback encrypts a write into a new bio after the
 * submitter's has been queued, and the request is made of the new one. No tracepoint tells of
 * that. But of the writes that reach a request, only such a copy has been neither queued nor
 * cloned, and its bi_private is the submitter's bio.
 */
#ifndef _DPERF_BIO_ID_H
#define _DPERF_BIO_ID_H

#include "compat.h"
#include "filter.h"

/*
 * The bio that was queued for @bio. The result is only a key and must not be dereferenced:
 * a bio whose data has been written loses its mark of having been queued, and passes for a copy.
 */
static __always_inline const void *dperf_queued_bio(const struct bio *bio)
{
	if (IS_ENABLED(CONFIG_BLK_INLINE_ENCRYPTION_FALLBACK) &&
	    unlikely(!(bio->bi_flags & (BIT(BIO_TRACE_COMPLETION) | BIT(BIO_CLONED)))) &&
	    bio_op(bio) == REQ_OP_WRITE)
		return bio->bi_private;
	return bio;
}

static __always_inline u32 dperf_bio_id(const struct bio *bio)
{
	return dperf_id(dperf_queued_bio(bio));
}

/*
 * The same for the bio that @front was split from, whose mark of having been queued the front
 * inherits. Only on a disk with requests is bi_private sure to be that bio.
 */
static __always_inline const void *dperf_queued_remainder(const struct bio *front)
{
	if (IS_ENABLED(CONFIG_BLK_INLINE_ENCRYPTION_FALLBACK) &&
	    !(front->bi_flags & BIT(BIO_TRACE_COMPLETION)) && front->bi_private &&
	    queue_is_mq(dperf_bio_queue(front)))
		return dperf_queued_bio(front->bi_private);
	return front->bi_private;
}

#endif /* _DPERF_BIO_ID_H */
