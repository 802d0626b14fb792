// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "system/sysfs.h"
#include "system/text.h"

const char *sysfs_root = "";

/* Fills in @path from the calling function's format and arguments. */
#define PATH_FORMAT(path, fmt)							\
	do {									\
		int _len = snprintf(path, sizeof(path), "%s", sysfs_root);	\
		va_list _args;							\
										\
		va_start(_args, fmt);						\
		vsnprintf(path + _len, sizeof(path) - _len, fmt, _args);	\
		va_end(_args);							\
	} while (0)

static bool trimmed_copy(char *to, size_t size, const char *from)
{
	size_t len;

	while (isspace((unsigned char)*from))
		from++;
	string_copy(to, size, from);
	for (len = strlen(to); len && isspace((unsigned char)to[len - 1]); len--)
		to[len - 1] = 0;
	return len;
}

static bool line_read(char *text, size_t size, const char *path)
{
	__autofclose FILE *file = fopen(path, "re");
	char line[PATH_MAX];

	return trimmed_copy(text, size, file && fgets(line, sizeof(line), file) ? line : "");
}

bool sysfs_exists(const char *fmt, ...)
{
	char path[PATH_MAX];

	PATH_FORMAT(path, fmt);
	return !access(path, F_OK);
}

bool sysfs_is_public(const char *fmt, ...)
{
	char path[PATH_MAX];
	struct stat file;

	PATH_FORMAT(path, fmt);
	return !stat(path, &file) && file.st_mode & 0004;
}

u64 sysfs_inode(const char *fmt, ...)
{
	char path[PATH_MAX];
	struct stat file;

	PATH_FORMAT(path, fmt);
	return stat(path, &file) ? 0 : file.st_ino;
}

FILE *sysfs_open(const char *fmt, ...)
{
	char path[PATH_MAX];

	PATH_FORMAT(path, fmt);
	return fopen(path, "re");
}

bool sysfs_text(char *text, size_t size, const char *fmt, ...)
{
	char path[PATH_MAX];

	PATH_FORMAT(path, fmt);
	return line_read(text, size, path);
}

u64 sysfs_number(const char *fmt, ...)
{
	char path[PATH_MAX], text[32];

	PATH_FORMAT(path, fmt);
	line_read(text, sizeof(text), path);
	return strtoull(text, NULL, 10);
}

bool sysfs_choice(char *text, size_t size, const char *fmt, ...)
{
	char path[PATH_MAX], line[256];
	char *open;

	PATH_FORMAT(path, fmt);
	line_read(line, sizeof(line), path);
	line[strcspn(line, "]")] = 0;
	open = strchr(line, '[');
	return trimmed_copy(text, size, open ? open + 1 : line);
}

bool sysfs_field(char *text, size_t size, const char *path, const char *key)
{
	__autofclose FILE *file = sysfs_open("%s", path);
	__autofree char *line = NULL;
	size_t room, len = strlen(key);

	*text = 0;
	while (file && getline(&line, &room, file) > 0) {
		const char *colon;

		if (strncmp(line, key, len))
			continue;
		colon = line + len + strspn(line + len, " \t");
		if (*colon == ':')
			return trimmed_copy(text, size, colon + 1);
	}
	return false;
}

bool sysfs_resolve(char path[PATH_MAX], const char *fmt, ...)
{
	char link[PATH_MAX], real[PATH_MAX];
	size_t len = strlen(sysfs_root);

	PATH_FORMAT(link, fmt);
	*path = 0;
	if (realpath(link, real) && !strncmp(real, sysfs_root, len))
		strcpy(path, real + len);
	return *path;
}

bool sysfs_link_name(char *name, size_t size, const char *fmt, ...)
{
	char link[PATH_MAX], to[PATH_MAX] = "";

	PATH_FORMAT(link, fmt);
	return trimmed_copy(name, size, readlink(link, to, sizeof(to) - 1) > 0 ? basename(to) : "");
}

bool sysfs_climb(char *path, const char *entry)
{
	while (strchr(path, '/')) {
		if (sysfs_exists("%s/%s", path, entry))
			return true;
		*strrchr(path, '/') = 0;
	}
	return false;
}

void sysfs_list(struct sysfs_list *list, const char *fmt, ...)
{
	char pattern[PATH_MAX];

	PATH_FORMAT(pattern, fmt);
	sysfs_list_free(list);
	glob(pattern, 0, NULL, &list->glob);
}

const char *sysfs_list_next(struct sysfs_list *list)
{
	if (list->next == list->glob.gl_pathc)
		return NULL;
	return list->glob.gl_pathv[list->next++] + strlen(sysfs_root);
}

void sysfs_list_free(struct sysfs_list *list)
{
	globfree(&list->glob);
	*list = (struct sysfs_list){};
}
