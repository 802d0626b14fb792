// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "system/error.h"
#include "system/output.h"

#define MAX_ATTEMPTS	100
#define SPARE_BYTES	(256U << 20)
#define SCRATCH_ROOM	(256U << 20)

static bool path_is(const char *path, const struct stat *file)
{
	struct stat other;

	return !stat(path, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

bool paths_collide(const char *first, const char *second)
{
	__autofree char *a = strdup(first), *b = strdup(second);
	struct stat file;

	if (!stat(first, &file))
		return path_is(second, &file);
	return a && b && !strcmp(basename(a), basename(b)) && !stat(dirname(a), &file) &&
	       path_is(dirname(b), &file);
}

static int file_check(const char *path, const struct stat *file, const char *const *inputs)
{
	if (S_ISLNK(file->st_mode))
		return error_set(-ELOOP, "will not write to %s: it is a symbolic link", path);
	if (S_ISDIR(file->st_mode))
		return error_set(-EISDIR, "will not write to %s: it is a folder", path);
	if (!S_ISREG(file->st_mode))
		return error_set(-EINVAL, "will not write to %s: it is %s", path,
				 S_ISBLK(file->st_mode) || S_ISCHR(file->st_mode) ?
				 "a device" : "not a regular file");
	for (; inputs && *inputs; inputs++)
		if (path_is(*inputs, file))
			return error_set(-EINVAL, "will not write to %s: this command also uses it",
					 path);
	return 0;
}

int output_check(const char *path, const char *const *inputs)
{
	struct stat file;

	if (!*path)
		return error_usage("the name of an output file is empty");
	if (!lstat(path, &file))
		return file_check(path, &file, inputs);
	if (errno != ENOENT || path[strlen(path) - 1] == '/')
		return error_errno("cannot write to %s", path);
	return 0;
}

int output_check_writable(const char *path)
{
	__autofree char *copy = strdup(path);

	if (!copy)
		return error_nomem();
	if (access(path, W_OK) && (errno != ENOENT || access(dirname(copy), W_OK)))
		return error_errno("cannot write to %s", path);
	return 0;
}

static char *temporary_name(const char *folder)
{
	char *name;

	if (asprintf(&name, "%s/.dperf-%d-%llx", folder, getpid(),
		     (unsigned long long)clock_now()) < 0)
		return NULL;
	return name;
}

/* Like open(). Sets @name, which the caller frees, only if the file had to have one. */
static int temporary_open(const char *folder, int flags, mode_t mode, char **name)
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC | flags, mode);

	if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
		return fd;
	*name = temporary_name(folder);
	if (!*name)
		return -1;
	fd = open(*name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC | flags, mode);
	if (fd < 0) {
		free(*name);
		*name = NULL;
	}
	return fd;
}

int unnamed_file_open(const char *folder, int flags)
{
	__autofree char *name = NULL;
	int fd = temporary_open(folder, flags, OUTPUT_PRIVATE, &name);

	if (fd < 0)
		return error_errno("cannot create a file in %s", folder);
	if (name && unlink(name)) {
		int err = error_errno("cannot remove %s", name);

		close(fd);
		return err;
	}
	return fd;
}

int output_open(struct output *output, const char *path, mode_t mode, const char *const *inputs)
{
	__autofree char *copy = strdup(path);
	int err = output_check(path, inputs);

	*output = (struct output)OUTPUT_NONE;
	if (err)
		return err;
	output->path = strdup(path);
	if (!copy || !output->path)
		err = error_nomem();
	else
		output->fd = temporary_open(dirname(copy), 0, mode, &output->temporary);
	if (!err && output->fd < 0)
		err = error_errno("cannot create %s", path);
	if (err)
		output_close(output);
	return err;
}

u64 output_spare_bytes(const struct statvfs *system)
{
	u64 blocks = min(system->f_blocks / 20, system->f_bavail / 2);

	return min(blocks * system->f_frsize, SPARE_BYTES);
}

static bool folder_suits(const char *path, dev_t avoid)
{
	struct statvfs system;
	struct stat folder;

	return !stat(path, &folder) && folder.st_dev != avoid && !statvfs(path, &system) &&
	       (u64)system.f_bavail * system.f_frsize >= SCRATCH_ROOM;
}

int output_open_scratch(struct output *output, dev_t avoid)
{
	static const char *const folders[] = { "/tmp", "/var/tmp", "/dev/shm" };
	const char *chosen = getenv("TMPDIR");
	int err = 0;

	*output = (struct output)OUTPUT_NONE;
	if (chosen && *chosen) {
		output->fd = unnamed_file_open(chosen, 0);
		return output->fd < 0 ? error_prefix(output->fd, "TMPDIR") : 0;
	}
	for (int picky = 1; picky >= 0; picky--) {
		for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
			if (picky && !folder_suits(folders[i], avoid))
				continue;
			err = unnamed_file_open(folders[i], 0);
			if (err >= 0) {
				output->fd = err;
				return 0;
			}
		}
	}
	return error_prefix(err, "no place for a scratch file; set TMPDIR");
}

/* Like link(): it fails if @path exists. */
static int output_link(struct output *output, const char *path)
{
	char self[32];

	if (output->temporary) {
		if (!access(path, F_OK)) {
			errno = EEXIST;
			return -1;
		}
		if (rename(output->temporary, path))
			return -1;
		free(output->temporary);
		output->temporary = NULL;
		return 0;
	}
	snprintf(self, sizeof(self), "/proc/self/fd/%d", output->fd);
	if (!linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return 0;
	return errno == ENOENT ? linkat(output->fd, "", AT_FDCWD, path, AT_EMPTY_PATH) : -1;
}

static int output_replace(struct output *output)
{
	if (!output->temporary) {
		__autofree char *copy = strdup(output->path);
		char *name = copy ? temporary_name(dirname(copy)) : NULL;

		if (!name || output_link(output, name)) {
			free(name);
			return -1;
		}
		output->temporary = name;
	}
	if (rename(output->temporary, output->path))
		return -1;
	free(output->temporary);
	output->temporary = NULL;
	return 0;
}

int output_commit(struct output *output)
{
	int err;

	if (!output->path)
		return 0;
	if (!output_link(output, output->path))
		return 0;
	if (errno != EEXIST)
		return error_errno("cannot save %s", output->path);
	err = output_check(output->path, NULL);
	if (err)
		return err;
	/* The old file goes only once the new one would survive a power cut. */
	if ((!output->short_lived && fdatasync(output->fd)) || output_replace(output))
		return error_errno("cannot save %s", output->path);
	return 0;
}

int output_salvage(struct output *output)
{
	if (!output->path || !output_link(output, output->path))
		return 0;
	for (int i = 0; errno == EEXIST && i < MAX_ATTEMPTS; i++) {
		char *name;

		if (asprintf(&name, "%s.partial%.0d", output->path, i) < 0)
			return error_nomem();
		if (!output_link(output, name)) {
			free(output->path);
			output->path = name;
			return 0;
		}
		free(name);
	}
	return error_errno("cannot save %s", output->path);
}

void output_close(struct output *output)
{
	close_fd(&output->fd);
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->path);
	*output = (struct output)OUTPUT_NONE;
}

int output_open_append(const char *path, const char *const *inputs)
{
	int err = output_check(path, inputs);
	struct stat file;
	int fd;

	if (err)
		return err;
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
		  O_CLOEXEC, OUTPUT_PUBLIC);
	if (fd < 0)
		return error_errno("cannot write to %s", path);
	err = fstat(fd, &file) ? error_errno("%s", path) : file_check(path, &file, inputs);
	if (err)
		close(fd);
	return err ?: fd;
}
