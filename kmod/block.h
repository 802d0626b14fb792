/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_BLOCK_H
#define _DPERF_BLOCK_H

#include "compat.h"
#include "uapi/event.h"

/* What is not listed is DPERF_OP_OTHER, and its exact operation unknown. */
#define OP(name, op_, exact_) \
	[(__force u32)REQ_OP_##name] = { DPERF_OP_##op_ - DPERF_OP_OTHER, DPERF_EXACT_##exact_ }

static const struct {
	s8 from_other;
	u8 exact;
} dperf_ops[1 << REQ_OP_BITS] = {
	OP(READ, READ, READ),			OP(WRITE, WRITE, WRITE),
	OP(FLUSH, FLUSH, FLUSH),		OP(DISCARD, DISCARD, DISCARD),
	OP(DRV_IN, PASSTHROUGH, PASSTHROUGH),	OP(DRV_OUT, PASSTHROUGH, PASSTHROUGH),
	OP(SECURE_ERASE, OTHER, SECURE_ERASE),	OP(WRITE_ZEROES, OTHER, WRITE_ZEROES),
	OP(ZONE_APPEND, WRITE, ZONE_APPEND),	OP(ZONE_OPEN, OTHER, ZONE_OPEN),
	OP(ZONE_CLOSE, OTHER, ZONE_CLOSE),	OP(ZONE_FINISH, OTHER, ZONE_FINISH),
	OP(ZONE_RESET, OTHER, ZONE_RESET),	OP(ZONE_RESET_ALL, OTHER, ZONE_RESET_ALL),
#ifdef DPERF_HAS_SCSI_OPS
	OP(SCSI_IN, PASSTHROUGH, PASSTHROUGH),	OP(SCSI_OUT, PASSTHROUGH, PASSTHROUGH),
#endif
};

static __always_inline u16 op_of(blk_opf_t opf)
{
	return DPERF_OP_OTHER + dperf_ops[(__force u32)(opf & REQ_OP_MASK)].from_other;
}

static __always_inline u8 exact_op_of(blk_opf_t opf)
{
	return dperf_ops[(__force u32)(opf & REQ_OP_MASK)].exact;
}

#undef OP

/* In a flush sequence the data completes first, and the request once more at the very end. */
static __always_inline enum dperf_extent dperf_extent_of(const struct request *rq,
							 unsigned int bytes)
{
	if (unlikely(rq->bio && bytes < blk_rq_bytes(rq)))
		return DPERF_EXTENT_PART;
	if (unlikely(rq->rq_flags & RQF_FLUSH_SEQ) && req_op(rq) != REQ_OP_FLUSH)
		return DPERF_EXTENT_DATA;
	return DPERF_EXTENT_FINAL;
}

/* A request's deadline tells when it was issued. */
static inline long dperf_ticks_since_issue(const struct request *rq)
{
	return jiffies - (READ_ONCE(rq->deadline) - rq->timeout);
}

void dperf_throttle_attach(void);
/* Tells of the requests that look hung already. The disks are shown. */
void dperf_block_write_old_requests(void);

#endif /* _DPERF_BLOCK_H */
