// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "system/error.h"
#include "system/guard.h"
#include "system/memory.h"
#include "system/signal.h"
#include "system/number.h"
#include "system/output.h"
#include "system/progress.h"
#include "system/room.h"
#include "workload/buffer.h"
#include "workload/target.h"

#define LAYOUT_BYTES MIB

int target_identify(struct target *target, const char *path)
{
	*target = (struct target){ .path = path, .fd = -1 };
	if (stat(path, &target->file))
		return error_errno("%s", path);
	if (S_ISDIR(target->file.st_mode))
		target->kind = TARGET_FOLDER;
	else if (S_ISREG(target->file.st_mode))
		target->kind = TARGET_FILE;
	else if (S_ISBLK(target->file.st_mode))
		target->kind = TARGET_DEVICE;
	else
		return error_set(-EINVAL, "%s is not a folder, a block device or a file", path);
	return 0;
}

int file_set_direct(int fd, bool direct)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || fcntl(fd, F_SETFL, direct ? flags | O_DIRECT : flags & ~O_DIRECT))
		return error_errno("cannot switch direct I/O %s", direct ? "on" : "off");
	return 0;
}

/*
 * Trying sizes would not do: btrfs takes any, and quietly uses the cache for
 * those below its block. So a file system that does not say gets whole blocks.
 */
static u32 file_alignment(int fd)
{
	struct statvfs system;
#ifdef STATX_DIOALIGN
	struct statx file = {};

	if (!statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &file) && file.stx_mask & STATX_DIOALIGN)
		return file.stx_dio_offset_align ?
		       max(file.stx_dio_offset_align, file.stx_dio_mem_align) : 0;
#endif
	if (file_set_direct(fd, true) || file_set_direct(fd, false))
		return 0;
	if (!fstatvfs(fd, &system) && system.f_bsize >= 512 &&
	    system.f_bsize <= BUFFER_ALIGNMENT && !(system.f_bsize & (system.f_bsize - 1)))
		return system.f_bsize;
	return sysconf(_SC_PAGESIZE);
}

static int folder_examine(struct target *target)
{
	__autoclose int fd = unnamed_file_open(target->path, 0);
	struct statvfs system;

	if (fd < 0)
		return fd;
	target->alignment = file_alignment(fd);
	if (!statvfs(target->path, &system))
		target->bytes = (u64)system.f_bavail * system.f_frsize;
	if (folder_is_in_memory(target->path))
		target->bytes = min(target->bytes ?: UINT64_MAX, memory_available() / 2) ?: 1;
	return 0;
}

int target_open(struct target *target, bool overwrite, bool force)
{
	int sector_bytes, read_only;
	off_t bytes;

	target->writable = overwrite || target->kind == TARGET_FOLDER;
	if (target->kind == TARGET_FOLDER)
		return folder_examine(target);

	target->fd = overwrite ? guard_open(target->path, force) :
				 open(target->path, O_RDONLY | O_CLOEXEC);
	if (target->fd < 0 && overwrite)
		return target->fd;
	if (target->fd < 0)
		return error_errno("cannot open %s", target->path);
	bytes = lseek(target->fd, 0, SEEK_END);
	if (bytes < 0)
		return error_errno("cannot find the size of %s", target->path);
	target->bytes = bytes;
	if (target->kind == TARGET_FILE) {
		target->alignment = file_alignment(target->fd);
		return 0;
	}

	if (ioctl(target->fd, BLKSSZGET, &sector_bytes) || ioctl(target->fd, BLKROGET, &read_only))
		return error_errno("cannot examine %s", target->path);
	if (overwrite && read_only)
		return error_set(-EROFS, "cannot overwrite %s: it is read-only", target->path);
	target->alignment = sector_bytes;
	return 0;
}

void target_close(struct target *target)
{
	close_fd(&target->fd);
	target->fd = -1;
}

/* Not by the file's path, which may by now name one that no guard has seen. */
static int descriptor_open(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, (fcntl(fd, F_GETFL) & (O_ACCMODE | O_NOATIME)) | O_CLOEXEC | flags);
}

int target_file_open(const struct target *target, int flags)
{
	int fd;

	if (target->kind != TARGET_FOLDER) {
		fd = descriptor_open(target->fd, flags);
		return fd < 0 ? error_errno("cannot open %s", target->path) : fd;
	}
	/* An open() that is refused for O_DIRECT has already created the file. */
	fd = unnamed_file_open(target->path, flags & ~O_DIRECT);
	if (fd < 0)
		return fd;
	fcntl(fd, F_SETFL, O_NOATIME);
	if (flags & O_DIRECT && file_set_direct(fd, true)) {
		close(fd);
		return -EINVAL;
	}
	return fd;
}

int file_reopen(int fd)
{
	int other = descriptor_open(fd, 0);

	if (other < 0)
		other = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return other < 0 ? error_errno("cannot open the file again") : other;
}

void file_drop_cache(int fd, u64 offset, u64 bytes)
{
	u64 page = sysconf(_SC_PAGESIZE), start = offset / page * page;

	posix_fadvise(fd, start, round_up_to(offset + bytes, page) - start, POSIX_FADV_DONTNEED);
}

int file_lay_out(const struct target *target, int fd, u64 offset, u64 bytes)
{
	__cleanup(buffer_free) struct buffer buffer;

	if (buffer_alloc(&buffer, min(bytes, LAYOUT_BYTES), BUFFER_SCATTERED))
		return -ENOMEM;
	for (u64 done = 0; done < bytes;) {
		u32 len = min(bytes - done, LAYOUT_BYTES);
		ssize_t written = pwrite(fd, buffer.data, len, offset + done);

		if (written <= 0)
			return transfer_failed(target, OP_WRITE, offset + done, len,
					       written ? -errno : 0);
		if (interrupt_signal())
			return interrupt_check();
		done += written;
		if (bytes > 16 * LAYOUT_BYTES)
			progress_show((double)done / bytes, "laying out a file");
	}
	if (fsync(fd))
		return transfer_failed(target, OP_FLUSH, 0, 0, -errno);
	file_drop_cache(fd, offset, bytes);
	return 0;
}

int transfer_failed(const struct target *target, enum op op, u64 offset, u32 bytes, s64 done)
{
	const char *within = target->kind == TARGET_FOLDER ? "a file in " : "";

	if (done == -ENOSPC || done == -EDQUOT ||
	    (done >= 0 && op == OP_WRITE && target->kind == TARGET_FOLDER))
		return error_set(-ENOSPC, "%s has no room for the test: %s", target->path,
				 strerror(done < 0 ? -done : ENOSPC));
	if (op == OP_FLUSH)
		return error_set(done, "cannot flush %s%s: %s", within, target->path,
				 strerror(-done));
	return error_set(done < 0 ? done : -EIO,
			 "cannot %s %u bytes at byte %" PRIu64 " of %s%s: %s",
			 op_names[op], bytes, offset, within, target->path,
			 done < 0 ? strerror(-done) : "it ends early");
}
