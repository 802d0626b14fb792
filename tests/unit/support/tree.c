// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "support/tree.h"

static char root[PATH_MAX];

void tree_enter(void)
{
	char name[] = "/tmp/dperf-test-XXXXXX";

	assert(mkdtemp(name) && realpath(name, root) && !chdir(root));
	sysfs_root = root;
}

static int entry_remove(const char *path, const struct stat *file, int type, struct FTW *walk)
{
	return remove(path);
}

void tree_leave(void)
{
	assert(!nftw(root, entry_remove, 16, FTW_DEPTH | FTW_PHYS));
	sysfs_root = "";
}

static void __printf(2, 0) path_prepare(char path[PATH_MAX], const char *fmt, va_list args)
{
	vsnprintf(path, PATH_MAX, fmt, args);
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = 0;
		mkdir(path, 0755);
	}
}

void tree_file(const char *text, const char *fmt, ...)
{
	__autofclose FILE *file = NULL;
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	path_prepare(path, fmt, args);
	va_end(args);
	file = fopen(path, "we");
	assert(file);
	fprintf(file, "%s\n", text);
}

void tree_link(const char *to, const char *fmt, ...)
{
	char path[PATH_MAX], absolute[2 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	path_prepare(path, fmt, args);
	va_end(args);
	snprintf(absolute, sizeof(absolute), "%s/%s", root, to);
	assert(!symlink(absolute, path));
}

const char *tree_read(const char *path)
{
	__autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	static char text[4096];

	memset(text, 0, sizeof(text));
	return fd >= 0 && read(fd, text, sizeof(text) - 1) >= 0 ? text : NULL;
}

unsigned int tree_count(const char *folder)
{
	DIR *entries = opendir(folder);
	unsigned int count = 0;

	assert(entries);
	while (readdir(entries))
		count++;
	closedir(entries);
	return count - 2;
}

static void device_add(const char *folder, const char *number)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "sys/devices/%s", folder);
	tree_file("2097152", "%s/size", path);
	tree_link(path, "sys/class/block/%s", basename(folder));
	if (number) {
		tree_file(number, "%s/dev", path);
		tree_link(path, "sys/dev/block/%s", number);
	} else {
		tree_file("1", "%s/hidden", path);
	}
}

void tree_disk(const char *folder, const char *number, bool has_requests)
{
	device_add(folder, number);
	tree_file("512", "sys/devices/%s/queue/logical_block_size", folder);
	if (has_requests)
		tree_file("0", "sys/devices/%s/mq/0/cpu_list", folder);
}

void tree_partition(const char *disk_folder, const char *name, const char *number,
		    const char *index)
{
	char folder[256];

	snprintf(folder, sizeof(folder), "%s/%s", disk_folder, name);
	device_add(folder, number);
	tree_file(index, "sys/devices/%s/partition", folder);
	tree_file("2048", "sys/devices/%s/start", folder);
}
