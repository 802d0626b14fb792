// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "system/error.h"
#include "system/room.h"
#include "system/scratch.h"
#include "system/sysfs.h"

#define AMPLE_BYTES	(256U << 20)
#define LEAST_BYTES	(1U << 20)

/* A loop device's requests end on the disks that hold its file. The set grows as it is walked. */
static void backing_disks_add(struct disk_set *set)
{
	char path[PATH_MAX];

	for (unsigned int i = 0; i < set->count; i++) {
		if (sysfs_text(path, sizeof(path), SYSFS_BLOCK "%s/loop/backing_file",
			       set->at[i].whole))
			disk_set_add_path(set, path, SCOPE_WHOLE);
	}
}

static bool shares_a_disk(const char *folder, const struct disk_set *tested)
{
	struct disk_set below = {};

	disk_set_add_path(&below, folder, SCOPE_WHOLE);
	backing_disks_add(&below);
	for (unsigned int i = 0; i < below.count; i++) {
		for (unsigned int j = 0; j < tested->count; j++) {
			if (!strcmp(below.at[i].whole, tested->at[j].whole))
				return true;
		}
	}
	return false;
}

/* More room is better, up to what is ample. A tested disk is better only than next to no room. */
static u64 folder_rank(const char *folder, const struct disk_set *tested)
{
	u64 room = folder_room(folder);

	return min(room, shares_a_disk(folder, tested) ? LEAST_BYTES : AMPLE_BYTES);
}

int scratch_open(struct output *output, const struct disk_set *tested)
{
	static const char *const folders[] = { "/tmp", "/var/tmp", "/dev/shm" };
	const char *chosen = getenv("TMPDIR");
	struct disk_set avoided = *tested;
	s64 best = -1;
	int err = 0;

	if (chosen && *chosen) {
		err = output_open_unnamed(output, chosen);
		return err ? error_prefix(err, "TMPDIR") : 0;
	}
	backing_disks_add(&avoided);
	*output = (struct output)OUTPUT_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(folders) && best < AMPLE_BYTES; i++) {
		s64 rank = folder_rank(folders[i], &avoided);
		struct output better;

		if (rank <= best)
			continue;
		err = output_open_unnamed(&better, folders[i]);
		if (err)
			continue;
		output_close(output);
		*output = better;
		best = rank;
	}
	return best < 0 ? error_prefix(err, "no place for a scratch file; set TMPDIR") : 0;
}
