// SPDX-License-Identifier: GPL-2.0-only
/*
 * For kernels in which a bio forgets its partition before it is queued. A flush has no
 * sector to tell it by, so a kprobe notes the partition a moment earlier. That is done
 * only while a partition is traced.
 */
#include "compat.h"
#include "disk.h"
#include "filter.h"
#include "kprobe.h"

#define NOTES_SHIFT 10

/* A bio's id above its partition's number. A note is needed for microseconds. */
static u64 notes[1 << NOTES_SHIFT];

static u64 *note_of(const struct bio *bio)
{
	return &notes[hash_ptr(bio, NOTES_SHIFT)];
}

u8 dperf_bio_partno(const struct bio *bio)
{
	u64 note = READ_ONCE(*note_of(bio));

	return note >> 8 == dperf_id(bio) ? (u8)note : 0;
}

/* One that io.max has kept comes by a second time, and has forgotten by then. */
static int on_submit_bio(struct kprobe *probe, struct pt_regs *regs)
{
	struct bio *bio = (void *)regs_get_kernel_argument(regs, 0);

	if (dperf_disk_find(dperf_bio_queue(bio)) && !bio_flagged(bio, BIO_THROTTLED))
		WRITE_ONCE(*note_of(bio), (u64)dperf_id(bio) << 8 | bio->bi_partno);
	return 0;
}

int dperf_partitions_attach(void)
{
	memset(notes, 0, sizeof(notes));
	dperf_for_each_disk(disk) {
		if (disk->is_partition)
			return dperf_kprobe_add(AT_ADDRESS(submit_bio_noacct), on_submit_bio);
	}
	return 0;
}
