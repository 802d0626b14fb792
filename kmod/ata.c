// SPDX-License-Identifier: GPL-2.0-only
/* libata: how a command moves its data, which one an interrupt is for, and PIO copies. */
#include <linux/libata.h>

#include "context.h"
#include "disk.h"
#include "probes.h"

/* Commands of libata's own have no request. */
static struct request *traced_request(const struct ata_queued_cmd *qc)
{
	struct request *rq = qc->scsicmd ? blk_mq_rq_from_pdu(qc->scsicmd) : NULL;

	return rq && dperf_disk_find(rq->q) ? rq : NULL;
}

static enum dperf_protocol protocol_of(u8 protocol)
{
	if (ata_is_ncq(protocol))
		return DPERF_PROTOCOL_NCQ;
	if (ata_is_dma(protocol))
		return DPERF_PROTOCOL_DMA;
	return ata_is_pio(protocol) ? DPERF_PROTOCOL_PIO : DPERF_PROTOCOL_NODATA;
}

/* Nothing fires after a copy, so it ends with whatever comes next. */
static void write_mark(u8 type, u8 arg, const struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	struct dperf_frame *frame = dperf_context_top(cpu);
	u64 now = dperf_stamp(cpu);

	if (cpu->sectors)
		dperf_context_end_copy(cpu, now);
	if (frame)
		frame->flags |= DPERF_FRAME_OURS;
	cpu->sectors = type == DPERF_EV_COPY_BEGIN;
	dperf_write_pair(cpu, type, arg, now, dperf_id(rq), 0);
	dperf_cpu_put(flags);
}

void dperf_on_ata_qc_issue(void *data, struct ata_queued_cmd *qc)
{
	const struct request *rq = traced_request(qc);

	if (rq)
		write_mark(DPERF_EV_ATA_COMMAND, protocol_of(qc->tf.protocol), rq);
}

/* Both channels of a controller can be served by one interrupt, so the command decides. */
void dperf_on_ata_sff_hsm_state(void *data, struct ata_queued_cmd *qc, unsigned char status)
{
	const struct request *rq = traced_request(qc);

	if (rq)
		write_mark(DPERF_EV_ATA_SERVE, 0, rq);
	else
		dperf_context_count_foreign(qc->scsicmd ? blk_mq_rq_from_pdu(qc->scsicmd) : NULL);
}

/* Fires for each sector. The clock is read for the first of a block alone. */
void dperf_on_ata_sff_pio_transfer_data(void *data, struct ata_queued_cmd *qc,
					unsigned int offset, unsigned int count)
{
	const struct request *rq = traced_request(qc);

	if (!rq)
		return;
	if (this_cpu_read(dperf_cpus.sectors))
		this_cpu_inc(dperf_cpus.sectors);
	else
		write_mark(DPERF_EV_COPY_BEGIN, 0, rq);
}
