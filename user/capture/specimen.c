// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fts.h>

#include "capture/specimen.h"
#include "system/error.h"

/* O_PATH leaves the file, its leases and its watchers alone. An empty tree gets a nameless file. */
static int regular_file_open(char *folder)
{
	FTS *walk = fts_open((char *[]) { folder, NULL }, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	int fd = -1;

	while (walk && fd < 0 && (entry = fts_read(walk))) {
		/* A file can be a mount point too. */
		if (entry->fts_info == FTS_F &&
		    (!entry->fts_level || entry->fts_statp->st_dev == entry->fts_parent->fts_dev))
			fd = open(entry->fts_path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	if (walk)
		fts_close(walk);
	return fd < 0 ? open(folder, O_TMPFILE | O_WRONLY | O_EXCL | O_CLOEXEC, 0600) : fd;
}

static bool has_specimen(const u32 *devices, size_t count, u32 device)
{
	while (count && devices[count - 1] != device)
		count--;
	return count;
}

int specimens_open(struct specimens *specimens, const struct setup *setup, int disk_fd)
{
	u32 devices[ARRAY_SIZE(specimens->fds)] = {};

	specimens->fds[0] = fcntl(disk_fd, F_DUPFD_CLOEXEC, 0);
	if (specimens->fds[0] < 0)
		return error_errno("cannot open the disk once more");
	specimens->count = 1;
	array_for_each(mount, &setup->mounts) {
		int fd;

		if (specimens->count == ARRAY_SIZE(devices) ||
		    has_specimen(devices, specimens->count, mount->device))
			continue;
		fd = regular_file_open(mount->target);
		/* After any other failure, no file can come to be there during the capture either. */
		if (fd < 0 && errno == EOPNOTSUPP)
			return error_set(-ENOENT,
					 "--layers learns a file system's operations from one of its files, and %s has none. Create one",
					 mount->target);
		if (fd < 0)
			continue;
		devices[specimens->count] = mount->device;
		specimens->fds[specimens->count++] = fd;
	}
	return 0;
}

void specimens_close(struct specimens *specimens)
{
	while (specimens->count)
		close(specimens->fds[--specimens->count]);
}
