// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/recovery.h"

static void open_incident(const struct timeline *tl, struct incident *incident,
			  enum incident_kind kind, u8 disk, u64 start)
{
	if (!incident->start)
		*incident = (struct incident) { kind, disk, tl->window, .start = start };
	incident->start = min(incident->start, start);
}

static void close_incident(struct timeline *tl, struct incident *incident)
{
	incident->end = tl->now;
	deliver(tl, incident, incident);
	*incident = (struct incident) {};
}

static bool count_waiting_bio(void *value, void *context)
{
	const struct bio *bio = value;
	struct incident *reset = context;

	reset->requests += bio->serial && bio->event_disk == reset->disk;
	return false;
}

static void close_reset(struct timeline *tl, struct disk_state *disk)
{
	const struct inflight_rq *rq;

	TAILQ_FOREACH(rq, &tl->block.all_rqs, link)
		disk->reset.requests += rq->event_disk == disk->reset.disk &&
					rq->state != RQ_ENDED && (!rq->left_out || rq->is_old);
	table_sweep(&tl->block.bios, count_waiting_bio, &disk->reset);

	interval_remember(disk->resets, RECENT_RESETS, disk->reset.start, tl->now);
	disk->reset_announced = false;
	close_incident(tl, &disk->reset);
}

void recovery_on_timeout(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = inflight_lookup(tl, event->body->pair.a);
	struct disk_state *disk;

	if (!rq || rq->attempt || !(inflight_with_driver(rq) || rq->is_old))
		return;
	disk = &tl->disks[rq->event_disk];
	rq->attempt = ATTEMPT_TIMED_OUT;
	rq->record.timeouts++;
	open_incident(tl, &disk->timeout, INCIDENT_TIMEOUT, rq->event_disk, rq->attempt_start);
	disk->timeout.requests++;
	disk->timed_out++;
}

void recovery_on_reset(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct disk_state *disk = &tl->disks[event->arg];

	if (event->body->pair.a) {
		open_incident(tl, &disk->reset, INCIDENT_RESET, event->arg, tl->now);
		disk->reset_announced = true;
	} else if (disk->reset.start) {
		close_reset(tl, disk);
	}
}

void recovery_note_return(struct timeline *tl, struct inflight_rq *rq, bool quiesced, bool in_task)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];

	if (quiesced || (in_task && disk->timed_out && !rq->attempt))
		open_incident(tl, &disk->reset, INCIDENT_RESET, rq->event_disk, tl->now);
	if (disk->reset.start && !rq->attempt) {
		rq->attempt = ATTEMPT_CANCELLED;
		disk->cancelled++;
	}
}

void recovery_end_attempt(struct timeline *tl, struct inflight_rq *rq, bool issued)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];

	if (rq->attempt) {
		inflight_overlay(tl, rq, rq->attempt_start, tl->now, STAGE_RECOVERY, RANK_RECOVERY);
		if (rq->attempt == ATTEMPT_CANCELLED)
			disk->cancelled--;
		else if (!--disk->timed_out)
			close_incident(tl, &disk->timeout);
		rq->attempt = ATTEMPT_SOUND;
	}
	if (!disk->reset.start)
		return;
	disk->reset.requests += !issued;
	if (!disk->reset_announced &&
	    (issued || (!disk->timed_out && !disk->cancelled && !disk->depth)))
		close_reset(tl, disk);
}

void recoveries_close(struct timeline *tl, bool ongoing)
{
	struct inflight_rq *rq;

	for (unsigned int i = 0; i < tl->setup->environment.disks.count; i++) {
		struct disk_state *disk = &tl->disks[i];

		disk->timeout.ongoing = ongoing;
		disk->reset.ongoing = ongoing;
		if (disk->timeout.start)
			close_incident(tl, &disk->timeout);
		if (disk->reset.start)
			close_reset(tl, disk);
		disk->timed_out = 0;
		disk->cancelled = 0;
	}
	TAILQ_FOREACH(rq, &tl->block.all_rqs, link)
		rq->attempt = ATTEMPT_SOUND;
}
