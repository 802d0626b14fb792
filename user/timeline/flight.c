// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/state.h"

/* In the table for an id that has had a request, and has none now. */
static struct flight vacant;

static struct flight *lookup(const struct timeline *tl, u32 key)
{
	struct flight *flight = table_get(&tl->flights, key);

	return flight == &vacant ? NULL : flight;
}

struct flight *flight_find(const struct timeline *tl, u32 key)
{
	struct flight *flight = lookup(tl, key);

	return flight && !flight->dead ? flight : NULL;
}

void flight_enter(struct timeline *tl, struct flight *flight, enum stage stage)
{
	ensure(tl, canvas_enter(&flight->canvas, tl->now, stage));
}

static void set_with_driver(struct timeline *tl, struct flight *flight, bool with_driver)
{
	struct disk_state *disk = &tl->disks[flight->source];

	if (flight->with_driver == with_driver)
		return;
	flight->with_driver = with_driver;
	if (with_driver) {
		TAILQ_INSERT_TAIL(&tl->driver_flights, flight, driver_link);
		disk->depth++;
		if (!tl->with_drivers++)
			tl->busy_since = tl->now;
	} else {
		TAILQ_REMOVE(&tl->driver_flights, flight, driver_link);
		disk->depth--;
		if (!--tl->with_drivers)
			tl->busy_ns += tl->now - tl->busy_since;
	}
}

static void stop_waiting(struct timeline *tl, struct flight *flight)
{
	set_with_driver(tl, flight, false);
	if (flight->flush_disk != NO_DISK)
		tl->disks[flight->flush_disk].flush_waiters--;
	flight->flush_disk = NO_DISK;
}

static void leave_out(struct timeline *tl, struct flight *flight, u64 *counter)
{
	if (!flight->dead && flight->counts)
		++*counter;
	flight->dead = true;
	stop_waiting(tl, flight);
}

void flight_put(struct timeline *tl, struct flight *flight)
{
	if (--flight->refs)
		return;
	if (flight->dead)
		calls_paint(tl, flight, NULL);
	else
		flight_settle(tl, flight);
	TAILQ_REMOVE(&tl->all_flights, flight, link);
	TAILQ_INSERT_HEAD(&tl->spare_flights, flight, link);
}

static struct flight *flight_new(struct timeline *tl, u32 key)
{
	struct flight *flight = TAILQ_FIRST(&tl->spare_flights);

	if (flight)
		TAILQ_REMOVE(&tl->spare_flights, flight, link);
	else
		flight = calloc(1, sizeof(*flight));
	if (!ensure(tl, flight))
		return NULL;
	if (!ensure(tl, table_put(&tl->flights, key, flight))) {
		TAILQ_INSERT_HEAD(&tl->spare_flights, flight, link);
		return NULL;
	}

	memset(flight, 0, offsetof(struct flight, canvas));
	canvas_clear(&flight->canvas);
	flight->callers.count = 0;
	flight->above.count = 0;
	flight->refs = 1;
	flight->flush_disk = NO_DISK;
	TAILQ_INSERT_TAIL(&tl->all_flights, flight, link);
	return flight;
}

/* What the bios of a request have to say. */
struct gathering {
	unsigned int known;
	bool cut;
};

static void gather(struct timeline *tl, struct flight *flight, u32 key, struct gathering *found)
{
	struct bio *bio = table_take(&tl->bios, key);
	struct request *record = &flight->record;
	const struct lineage *lineage;

	if (!bio)
		return;
	lineage = &bio->lineage;
	found->cut |= bio->cut;
	if (!found->known++ || lineage->start < record->start) {
		record->start = lineage->start;
		record->window = lineage->window;
		record->origin = lineage->origin;
		record->queue_cpu = lineage->cpu;
		record->call = lineage->call.id;
	}
	if (bio->getrq && (!record->getrq || bio->getrq < record->getrq))
		record->getrq = bio->getrq;
	record->splits += bio->splits;

	if (lineage->call.id && (!flight->callers.count ||
				 flight->callers.at[flight->callers.count - 1].id != lineage->call.id))
		append(tl, &flight->callers, lineage->call);
	if (lineage->above.serial)
		append(tl, &flight->above, (struct flight_above) { lineage->above, bio->passed });
	if (flight->flush_disk == NO_DISK) {
		flight->flush_disk = bio->flush_disk;
		bio->flush_disk = NO_DISK;
	}
	bio_release(tl, bio);
}

/* A flush is for the whole disk. A partition has a share in it while it waits for one. */
static u8 choose_disk(const struct timeline *tl, const struct flight *flight, u64 sector)
{
	enum op op = flight->record.op;

	if (op != OP_FLUSH && op != OP_PASSTHROUGH)
		return disk_at(tl, flight->source, sector);
	for (u64 views = tl->disks[flight->source].views; views && op == OP_FLUSH;
	     views &= views - 1) {
		if (tl->disks[__builtin_ctzll(views)].flush_waiters)
			return __builtin_ctzll(views);
	}
	return disk_at(tl, flight->source, UINT64_MAX);
}

static bool submitting(const struct cpu *cpu)
{
	return cpu->top && cpu->top->record.kind == ACTIVITY_SUBMIT;
}

/* Flushes and passthrough commands have no bio that was queued, and begin in the driver. */
static void begin_in_driver(struct timeline *tl, const struct cpu *cpu, struct flight *flight)
{
	struct request *record = &flight->record;

	record->start = submitting(cpu) ? cpu->top->record.start : tl->now;
	record->getrq = record->start;
	record->window = tl->window;
	record->origin.kind = ORIGIN_UNKNOWN;
	record->queue_cpu = cpu->id;
	ensure(tl, canvas_enter(&flight->canvas, record->start, STAGE_QUEUE));
}

/*
 * Until an id has had one request, that request may be older than the capture.
 * Later, a missing bio means that something was lost.
 */
static void begin_with_bios(struct timeline *tl, const struct cpu *cpu, struct flight *flight,
			    u32 first, bool id_is_new)
{
	struct request *record = &flight->record;
	struct gathering found = {};

	gather(tl, flight, first, &found);
	array_for_each(member, &cpu->members)
		gather(tl, flight, *member, &found);
	record->merges = cpu->members.count;

	if (found.cut || !record->getrq) {
		leave_out(tl, flight, (found.cut || id_is_new) && !tl->counts.gaps ?
				      &tl->counts.cut : &tl->counts.unmatched);
		return;
	}
	ensure(tl, canvas_enter(&flight->canvas, record->start, STAGE_BLOCK) &&
		   canvas_enter(&flight->canvas, record->getrq, STAGE_QUEUE));
	flight->probe_ns[STAGE_BLOCK] = probe_between(tl, DPERF_EV_QUEUE, DPERF_EV_GETRQ);
	flight->probe_ns[STAGE_QUEUE] = probe_between(tl, DPERF_EV_GETRQ, tl->full ?
						      DPERF_EV_SUBMIT_ENTER : DPERF_EV_ISSUE);
}

static void count(struct timeline *tl, struct flight *flight)
{
	flight->counts = flight->record.disk != NO_DISK;
	if (!flight->counts)
		return;
	flight->record.id = ++tl->request_ids;
	tl->counts.requests++;
	tl->counts.bytes += flight->record.bytes;
}

static struct flight *begin(struct timeline *tl, const struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_issue *issue = &event->body->issue;
	bool id_is_new = !table_get(&tl->flights, issue->rq);
	struct flight *flight = flight_new(tl, issue->rq);
	struct request *record;

	if (!flight)
		return NULL;
	record = &flight->record;
	record->op = min(issue->op, (u16)OP_OTHER);
	record->flags = issue->flags;
	record->bytes = issue->bytes;
	record->issue = tl->now;
	record->issue_cpu = cpu->id;
	flight->source = event->arg;
	flight->first_sector = issue->sector;
	record->disk = choose_disk(tl, flight, issue->sector);
	if (event->type == DPERF_EV_ISSUE)
		count(tl, flight);

	if (tl->now < tl->blind_until) {
		leave_out(tl, flight, &tl->counts.unmatched);
	} else if (record->op == OP_FLUSH || record->op == OP_PASSTHROUGH) {
		begin_in_driver(tl, cpu, flight);
	} else {
		if (record->disk != NO_DISK)
			record->sector = issue->sector -
					 tl->setup->environment.disks.at[record->disk].start_sector;
		begin_with_bios(tl, cpu, flight, issue->bio, id_is_new);
	}
	return flight;
}

static void give_to_driver(struct timeline *tl, struct cpu *cpu, struct flight *flight)
{
	flight->requeued = false;
	if (flight->dead)
		return;
	set_with_driver(tl, flight, true);
	if (!flight->issued)
		flight->record.depth = tl->disks[flight->source].depth;
	flight->issued = true;

	if (submitting(cpu)) {
		context_serve(tl, cpu, flight);
		return;
	}
	flight->blind = true;
	flight->handed_over = true;
	flight->probe_ns[STAGE_DEVICE] += probe_between(tl, DPERF_EV_ISSUE, DPERF_EV_COMPLETE);
	flight_enter(tl, flight, STAGE_DEVICE);
}

/* After a partial completion only the rest is issued again. */
static bool is_reissued(const struct flight *flight, const struct dperf_ev_issue *issue)
{
	return flight->requeued && (flight->record.op >= OP_FLUSH ||
				    issue->sector - flight->first_sector <= flight->record.bytes / 512);
}

void flight_on_issue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct flight *flight = lookup(tl, event->body->issue.rq);
	bool issued = event->type == DPERF_EV_ISSUE;
	bool same = flight && (issued ? is_reissued(flight, &event->body->issue) :
					flight->data_done || flight->requeued);

	if (!same) {
		if (flight) {
			leave_out(tl, flight, &tl->counts.unmatched);
			table_put(&tl->flights, event->body->issue.rq, &vacant);
			flight_put(tl, flight);
		}
		flight = begin(tl, cpu, event);
	}
	cpu->members.count = 0;
	if (flight && issued)
		give_to_driver(tl, cpu, flight);
}

void flight_on_requeue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct flight *flight = lookup(tl, event->body->pair.a);

	if (!flight || flight->requeued)
		return;
	flight->requeued = true;
	if (flight->dead)
		return;
	context_serve(tl, cpu, flight);
	set_with_driver(tl, flight, false);
	flight_enter(tl, flight, STAGE_QUEUE);
	flight->record.requeues++;
	flight->handed_over = false;
	flight->done = false;
}

/* The context in which the driver first calls it done says whether the disk's end was seen. */
static void finish(struct timeline *tl, struct cpu *cpu, struct flight *flight)
{
	const struct span *span = context_serve(tl, cpu, flight);

	if (flight->done)
		return;
	flight->done = true;
	flight->bounded = false;
	flight->finisher = span ? span->work.serial : 0;
	if (!span)
		task_finishes(cpu->task, flight->source);
}

void flight_on_done(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct flight *flight = flight_find(tl, event->body->pair.a);

	if (!flight || !flight->with_driver)
		return;
	if (!flight->done)
		flight_enter(tl, flight, STAGE_COMPLETE);
	finish(tl, cpu, flight);
}

static void end(struct timeline *tl, struct cpu *cpu, struct flight *flight)
{
	struct request *record = &flight->record;

	flight->ended = true;
	flight->end_probe = cpu->probe;
	record->end = tl->now;
	record->end_cpu = cpu->id;
	/* An empty flush is never issued and is no request. One that the driver refused is. */
	if (!flight->issued && record->error && record->bytes)
		count(tl, flight);

	calls_claim(tl, flight);
	stop_waiting(tl, flight);
	context_complete(tl, cpu, flight);
	array_for_each(above, &flight->above)
		stack_note_end(tl, &above->ref, above->passed, record->error);
}

void flight_on_complete(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 key = event->body->pair.a;
	struct flight *flight = table_get(&tl->flights, key);

	if (!flight || flight == &vacant) {
		if (event->arg != DPERF_EXTENT_FINAL)
			return;
		++*(flight || tl->counts.gaps ? &tl->counts.unmatched : &tl->counts.cut);
		ensure(tl, table_put(&tl->flights, key, &vacant));
		return;
	}

	if (!flight->record.error)
		flight->record.error = event_error(event);
	if (flight->with_driver)
		finish(tl, cpu, flight);
	if (event->arg == DPERF_EXTENT_DATA) {
		flight->data_done = true;
		set_with_driver(tl, flight, false);
		flight_enter(tl, flight, STAGE_QUEUE);
	} else if (event->arg == DPERF_EXTENT_FINAL) {
		if (!flight->dead)
			end(tl, cpu, flight);
		table_put(&tl->flights, key, &vacant);
		flight_put(tl, flight);
	}
}

/* They keep their ids, so that their completions are not counted a second time. */
void flights_abandon(struct timeline *tl, u64 *counter)
{
	struct flight *flight;

	TAILQ_FOREACH(flight, &tl->all_flights, link)
		leave_out(tl, flight, counter);
}

static bool put_each(void *value, void *tl)
{
	if (value != &vacant)
		flight_put(tl, value);
	return true;
}

void flights_free(struct timeline *tl)
{
	struct flight *flight;

	table_sweep(&tl->flights, put_each, tl);
	table_free(&tl->flights);
	while ((flight = TAILQ_FIRST(&tl->spare_flights))) {
		TAILQ_REMOVE(&tl->spare_flights, flight, link);
		canvas_free(&flight->canvas);
		array_free(&flight->callers);
		array_free(&flight->above);
		array_free(&flight->calls);
		free(flight);
	}
}
