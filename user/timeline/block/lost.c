// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/lost.h"

void lost_note_counter(struct timeline *tl, u8 index, u32 counter, u32 in_flight)
{
	struct disk_state *disk = &tl->disks[index];

	if (disk->has_counter && disk->counter_is_stale)
		disk->paused_count += counter - disk->counter;
	if (disk->has_counter && !disk->counter_is_stale)
		disk->kernel_count += counter - disk->counter;
	else
		disk->older_count += in_flight;
	disk->has_counter = true;
	disk->counter_is_stale = false;
	disk->counter = counter;
}

/* The kernel counts an empty flush too, and a partition's count has no real ones. */
void lost_note_request(struct timeline *tl, const struct request *request)
{
	u8 disk = request->disk;

	if (disk == NO_DISK)
		return;
	if (request->op == OP_PASSTHROUGH)
		tl->disks[disk].passthrough_count++;
	else if (request->op != OP_FLUSH || !tl->setup->environment.disks.at[disk].partition)
		tl->disks[disk].seen_count++;
}

/*
 * What the kernel has counted on the disks and we have not. A stack's count has
 * its own idea of a bio, so there it only tells if we have seen none at all.
 */
static u64 count_missing(struct timeline *tl, u64 *older)
{
	const struct disk_set *disks = &tl->setup->environment.disks;
	u64 missing = 0;

	*older = 0;
	tl->counts.in_pauses = 0;
	tl->counts.lost_known = true;
	for (unsigned int i = 0; i < disks->count; i++) {
		const struct disk_state *disk = &tl->disks[i];
		bool is_stack = disks->at[i].bio_based || disk->makes_clones;
		u64 seen = 0;

		/* A whole disk's count includes its partitions'. */
		if (disks->at[i].partition && disk_at(tl, i, UINT64_MAX) != NO_DISK)
			continue;
		disk_mask_for_each(other, &disk->same_queue) {
			if (other == i || !disks->at[i].partition)
				seen += tl->disks[other].seen_count;
		}
		if (!is_stack || !seen) {
			missing += time_since(seen + disk->passthrough_count, disk->kernel_count);
			*older += disk->older_count;
		}
		tl->counts.in_pauses += is_stack ? 0 : disk->paused_count;
		if (!is_stack && (!disk->has_counter || (seen && !disk->kernel_count)))
			tl->counts.lost_known = false;
	}
	return missing;
}

/* Those that are missing for a good reason, since the probes last came on. */
static u64 count_excused(const struct timeline *tl, u64 older)
{
	const struct inflight_rq *rq;
	u64 undelivered = 0;

	TAILQ_FOREACH(rq, &tl->block.all_rqs, link)
		undelivered += rq->state == RQ_ENDED && !rq->left_out;
	/*
	 * Requests from before the probes are mostly seen to end, as cut. But the kernel counts one
	 * after its last tracepoint, and a task can be preempted in between.
	 */
	return max(older, tl->counts.cut - tl->block.cut_at_pause) + undelivered;
}

void lost_note_pause(struct timeline *tl)
{
	u64 older;

	count_missing(tl, &older);
	tl->block.excused += count_excused(tl, older);
	for (unsigned int i = 0; i < tl->setup->environment.disks.count; i++) {
		tl->disks[i].older_count = 0;
		tl->disks[i].counter_is_stale = true;
	}
}

void lost_count(struct timeline *tl)
{
	u64 older, missing = count_missing(tl, &older);

	tl->counts.lost = time_since(tl->block.excused + count_excused(tl, older), missing);
}
