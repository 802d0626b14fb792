// SPDX-License-Identifier: GPL-2.0-only
/*
 * How the data is moved. libata's tracepoints name each command's protocol, whom a handler
 * serves, and PIO copies. Of other drivers, only what a context did with a scatterlist is seen.
 */
#include "timeline/block/request.h"

void ata_on_mark(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = request_find(tl, event->body->pair.a);

	if (!rq) {
		if (cpu->top)
			cpu->top->served_unknown = true;
		return;
	}
	if (event->type == DPERF_EV_ATA_COMMAND) {
		rq->record.protocol = event->arg <= DPERF_PROTOCOL_NCQ ? event->arg : 0;
		rq->record.copy_timed = rq->record.protocol == DPERF_PROTOCOL_PIO ?
					!(tl->setup->probe.hooks & DPERF_LACKS_PIO_COPIES) :
					rq->record.protocol;
		/* libata held the command back, so the disk has not had it until now. */
		if (rq->handed_over) {
			inflight_wait(tl, rq, 0, tl->now, STAGE_QUEUE);
			rq->handed_over = tl->now;
		}
	}
	request_serve(tl, cpu, rq);
	cpu->copy_start = event->type == DPERF_EV_COPY_BEGIN ? tl->now : 0;
	cpu->copy_probe = cpu->probe;
}

void ata_on_copy_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	/* The sectors after the first have a probe each, and no event. */
	probe_add(tl, cpu, (u16)event->body->pair.b *
		  probe_between(cpu, DPERF_EV_COPY_SECTOR, DPERF_EV_COPY_SECTOR), 0);
	if (cpu->copy_start && cpu->top)
		cpu->top->copy_ns += time_since(cpu->probe - cpu->copy_probe,
						     tl->now - cpu->copy_start);
	cpu->copy_start = 0;
}

void transfer_on_mark(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct context *ctx = cpu->top;

	if (!ctx)
		return;
	if (event->type == DPERF_EV_BOUNCE)
		ctx->bounces++;
	else if (ctx->protocol != DPERF_PROTOCOL_DMA)
		ctx->protocol = event->type == DPERF_EV_DMA ? DPERF_PROTOCOL_DMA :
							      DPERF_PROTOCOL_PIO;
}
