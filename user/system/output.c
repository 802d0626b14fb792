// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "system/error.h"
#include "system/mount.h"
#include "system/output.h"
#include "system/sysfs.h"
#include "system/text.h"

#define MAX_ATTEMPTS	100
#define ACL_NAME	"system.posix_acl_access"

static bool begins_with(FILE *file, const char *text)
{
	while (*text && getc(file) == (u8)*text)
		text++;
	return !*text;
}

static bool holds_capture(FILE *file)
{
	return begins_with(file, "\211dperf\r\n");
}

static bool holds_log(FILE *file)
{
	return begins_with(file, "==== dperf ");
}

/* Every line counts, since a collector's file may also hold the metrics of other programs. */
static bool holds_metrics(FILE *file)
{
	char start[sizeof("# HELP dperf_")];

	if (!begins_with(file, "# HELP dperf_"))
		return false;
	while (fscanf(file, "%*[^\n]") != EOF && fscanf(file, " %13[^\n]", start) == 1) {
		if (strncmp(start, "dperf_", 6) && strcmp(start, "# HELP dperf_") &&
		    strcmp(start, "# TYPE dperf_"))
			return false;
	}
	return !ferror(file);
}

static const struct kind {
	const char *name;
	bool (*holds)(FILE *file);
	mode_t mode;		/* of a new file, less the umask */
} kinds[] = {
	[OUTPUT_CAPTURE] = { "a dperf capture", holds_capture, 0600 },
	[OUTPUT_METRICS] = { "a file of dperf's metrics alone", holds_metrics, 0666 },
	[OUTPUT_LOG] = { "a dperf log", holds_log, 0666 },
};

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

static int type_check(const char *path, const struct stat *file, const char *const *inputs)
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

static int content_check(const char *path, enum output_kind kind)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	__autofclose FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	int first;

	if (!file) {
		int err = error_errno("will not write to %s: cannot see what it holds", path);

		close_fd(&fd);
		return err;
	}
	/* Its size does not say whether it is empty: the files of /proc have none. */
	first = ungetc(getc(file), file);
	if (first == EOF ? !ferror(file) : kinds[kind].holds(file))
		return 0;
	return error_set(-EEXIST,
			 "will not write to %s: it is not %s. Choose another name, or move the file away first",
			 path, kinds[kind].name);
}

/* Finds out now what would make rename() fail at the end, or lose something. */
static int replacement_check(const char *path, const struct stat *file)
{
	const char *cause = NULL;
	struct statx status;
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!fstat(fd, &stream) && file_is_same(&stream, file))
			cause = "this command's own output is redirected to it";
	}
	if (!statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) &&
	    status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		cause = "it is a mount point";
	if (cause)
		return error_set(-EBUSY, "cannot replace %s: %s. Choose another name", path, cause);
	/*
	 * The kernel's may_delete() makes the same checks for rmdir() as for rename(), and only
	 * after them finds that this is no folder.
	 */
	if (!rmdir(path) || errno == ENOTDIR)
		return 0;
	cause = errno != EPERM ? strerror(errno) :
		swap_uses(file) ? "it is in use as swap" :
		"it is immutable or append-only, or another user's in a shared folder";
	return error_set(-EPERM, "cannot replace %s: %s. Choose another name", path, cause);
}

static bool is_writable(const char *path)
{
	return !faccessat(AT_FDCWD, path, W_OK, AT_EACCESS);
}

int output_check_usable(const char *path, enum output_kind kind, const char *const *inputs)
{
	__autofree char *copy = strdup(path);
	struct stat file;
	int err;

	if (!copy)
		return error_nomem();
	if (!*path)
		return error_usage("the name of an output file is empty");
	if (lstat(path, &file)) {
		if (errno != ENOENT || path[strlen(path) - 1] == '/' ||
		    !is_writable(dirname(copy)))
			return error_errno("cannot write to %s", path);
		return 0;
	}
	err = type_check(path, &file, inputs);
	if (err)
		return err;
	if (kind != OUTPUT_LOG)
		return replacement_check(path, &file) ?: content_check(path, kind);
	return content_check(path, kind) ?:
	       is_writable(path) ? 0 : error_errno("cannot write to %s", path);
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
	int fd = temporary_open(folder, flags, 0600, &name);

	if (fd < 0)
		return error_errno("cannot create a file in %s", folder);
	if (name && unlink(name)) {
		int err = error_errno("cannot remove %s", name);

		close(fd);
		return err;
	}
	return fd;
}

int output_open(struct output *output, const char *path, enum output_kind kind,
		const char *const *inputs)
{
	__autofree char *copy = strdup(path);
	int err = output_check_usable(path, kind, inputs);

	*output = (struct output) { .fd = -1, .kind = kind };
	err = err ?: copy ? text_keep(&output->path, path) : error_nomem();
	err = err ?: text_keep(&output->folder, dirname(copy));
	if (!err)
		output->fd = temporary_open(output->folder, 0, kinds[kind].mode, &output->temporary);
	if (!err && output->fd < 0)
		err = error_errno("cannot create %s", path);
	if (err)
		output_close(output);
	return err;
}

int output_open_unnamed(struct output *output, const char *folder)
{
	int err;

	*output = (struct output) { .fd = unnamed_file_open(folder, 0) };
	err = min(output->fd, 0) ?: text_keep(&output->folder, folder);
	if (err)
		output_close(output);
	return err;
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

/* Gives the new file the old one's mode, ACL and owner, as far as we may. Nobody gains access. */
static void permissions_inherit(const struct output *output)
{
	char acl[XATTR_SIZE_MAX];
	ssize_t acl_bytes = lgetxattr(output->path, ACL_NAME, acl, sizeof(acl));
	struct stat old;
	mode_t mode;

	if (lstat(output->path, &old))
		return;
	mode = old.st_mode & ACCESSPERMS;
	/* The folder's default ACL may have given the new file one. */
	fremovexattr(output->fd, ACL_NAME);
	if (fchown(output->fd, -1, old.st_gid) ||
	    (acl_bytes > 0 && fsetxattr(output->fd, ACL_NAME, acl, acl_bytes, 0)))
		mode &= ~0070 | (mode & 0007) << 3;
	/* Without CAP_CHOWN the file stays ours. */
	if (fchmod(output->fd, mode) || fchown(output->fd, old.st_uid, -1))
		return;
}

static int output_replace(struct output *output)
{
	if (!output->temporary) {
		char *name = temporary_name(output->folder);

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
	err = output_check_usable(output->path, output->kind, NULL);
	if (err)
		return err;
	permissions_inherit(output);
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
	free(output->folder);
	free(output->path);
	*output = (struct output)OUTPUT_NONE;
}

int output_open_append(const char *path, const char *const *inputs)
{
	int err = output_check_usable(path, OUTPUT_LOG, inputs);
	struct stat file;
	int fd;

	if (err)
		return err;
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
		  O_CLOEXEC, kinds[OUTPUT_LOG].mode);
	if (fd < 0)
		return error_errno("cannot write to %s", path);
	err = fstat(fd, &file) ? error_errno("%s", path) : type_check(path, &file, inputs);
	if (err)
		close(fd);
	return err ?: fd;
}
