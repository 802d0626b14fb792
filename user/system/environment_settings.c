// SPDX-License-Identifier: GPL-2.0-only
/* The CPU's mitigations, the kernel's arguments, and the disks' modules and queues. */
#include <elf.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "system/environment.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

#define MODULES		"/sys/module/"
#define BUILD_ID_BYTES	6	/* enough to tell builds apart */

const struct setting *setting_find(const struct settings *settings, const char *name)
{
	array_for_each(setting, settings)
		if (!strcmp(setting->name, name))
			return setting;
	return NULL;
}

int setting_add(struct settings *settings, const char *name, const char *value)
{
	struct setting *setting = array_add(settings);

	if (!setting)
		return -ENOMEM;
	return text_keep(&setting->name, name) ?: text_keep(&setting->value, *value ? value : NULL);
}

/* Few modules declare a version, and a patch seldom changes it. The linker's ID always differs. */
static void version_read(char *text, size_t size, const char *module)
{
	__autofclose FILE *file = sysfs_open(MODULES "%s/notes/.note.gnu.build-id", module);
	char build[sizeof("build ") + 2 * BUILD_ID_BYTES] = "build ";
	struct {
		Elf64_Nhdr header;
		char owner[sizeof(ELF_NOTE_GNU)];
		u8 id[BUILD_ID_BYTES];
	} note;

	sysfs_text(text, size, MODULES "%s/version", module);
	if (!file || fread(&note, sizeof(note), 1, file) != 1)
		return;
	for (size_t i = 0; i < BUILD_ID_BYTES; i++)
		sprintf(build + strlen(build), "%02x", note.id[i]);
	string_append(text, size, ", ", build);
}

static int module_add(struct environment *environment, const char *module)
{
	char name[2 * NAME_MAX], value[ENVIRONMENT_TEXT_MAX];
	SYSFS_LIST(parameters);
	int err;

	if (setting_find(&environment->modules, module) || !sysfs_exists(MODULES "%s", module))
		return 0;
	version_read(value, sizeof(value), module);
	err = setting_add(&environment->modules, module, value);
	sysfs_list(&parameters, MODULES "%s/parameters/*", module);
	sysfs_for_each(path, &parameters) {
		/* Captures are passed around, so what only root may read stays out of them. */
		if (err || !sysfs_is_public("%s", path))
			continue;
		snprintf(name, sizeof(name), "%s.%s", module, basename(path));
		sysfs_text(value, sizeof(value), "%s", path);
		err = setting_add(&environment->parameters, name, value);
	}
	return err;
}

/* Much of a driver lies in the modules that it uses, as sdhci-pci's does in sdhci. */
static int driver_add(struct environment *environment, const char *module)
{
	SYSFS_LIST(used);
	int err = module_add(environment, module);

	sysfs_list(&used, MODULES "*/holders/%s", module);
	sysfs_for_each(path, &used) {
		char name[NAME_MAX + 1];

		if (!err && sscanf(path, MODULES "%255[^/]", name) == 1)
			err = module_add(environment, name);
	}
	return err;
}

/* Every driver from the disk up to its controller. A virtual disk has only its driver's name. */
static int disk_modules_add(struct environment *environment, const struct disk *disk)
{
	char path[PATH_MAX], name[NAME_MAX + 1];
	int err = 0;

	if (!*disk->controller || !sysfs_resolve(path, SYSFS_BLOCK "%s", disk->whole))
		return *disk->driver ? driver_add(environment, disk->driver) : 0;
	for (; !err && sysfs_climb(path, "driver"); *strrchr(path, '/') = 0) {
		if (sysfs_link_name(name, sizeof(name), "%s/driver/module", path))
			err = driver_add(environment, name);
		sysfs_link_name(name, sizeof(name), "%s/driver", path);
		if (!strcmp(name, disk->controller))
			break;
	}
	return err;
}

/* For a name that may come again: with another value, it gets both. */
static int setting_join(struct settings *settings, const char *name, const char *value)
{
	struct setting *setting = (struct setting *)setting_find(settings, name);
	char joined[2 * ENVIRONMENT_TEXT_MAX];

	if (!setting)
		return setting_add(settings, name, value);
	string_copy(joined, sizeof(joined), setting->value ?: "");
	if (strcmp(joined, value))
		string_append(joined, sizeof(joined), " + ", value);
	free(setting->value);
	return text_keep(&setting->value, joined);
}

/*
 * Captures are passed around, and a command line can hold addresses and passwords.
 * So of a value that is not a plain word or number only a checksum is kept, which
 * is too short to give the value away.
 */
static int argument_add(struct settings *arguments, char *name)
{
	static const char *const private[] = {
		"*pass*", "*pw*", "*key*", "*secret*", "*token*", "*user*", "*[!-a-zA-Z0-9_.]*=*",
		"*=*[!-a-zA-Z0-9_,+]*", "*=????????????????????????*", NULL
	};
	bool hidden = text_matches(name, private);
	char *value = name, checksum[16];

	name = strsep(&value, "=");
	if (hidden && value) {
		sprintf(checksum, "checksum %04x", XXH32(value, strlen(value), 0) & 0xffff);
		value = checksum;
	}
	return *name ? setting_join(arguments, name, value ?: "given") : 0;
}

/* A blank between quotes parts nothing, and what follows "--" is for init. */
static int arguments_add(struct settings *arguments)
{
	char line[4096], *word = line;
	bool quoted = false;
	int err = 0;

	sysfs_text(line, sizeof(line), "/proc/cmdline");
	for (char *at = line, *end = strchr(line, 0); !err && at <= end; at++) {
		quoted ^= *at == '"';
		if (at < end && (quoted || *at != ' '))
			continue;
		*at = 0;
		if (!strcmp(word, "--"))
			break;
		err = argument_add(arguments, word);
		word = at + 1;
	}
	return err;
}

/* Whatever root can set in a disk's queue or its scheduler, unless struct disk has it. */
static int queue_add(struct settings *settings, const char *disk, const char *pattern)
{
	SYSFS_LIST(files);
	int err = 0;

	sysfs_list(&files, SYSFS_BLOCK "%s/%s", disk, pattern);
	sysfs_for_each(path, &files) {
		const char *name = strchr(path + strlen(SYSFS_BLOCK), '/') + 1;
		char value[ENVIRONMENT_TEXT_MAX], rooted[PATH_MAX];
		struct stat file;

		snprintf(rooted, sizeof(rooted), "%s%s", sysfs_root, path);
		if (err || stat(rooted, &file) || (file.st_mode & (S_IFMT | 0204)) != (S_IFREG | 0204) ||
		    !strcmp(name, "queue/scheduler") || !strcmp(name, "queue/write_cache"))
			continue;
		if (sysfs_text(value, sizeof(value), "%s", path))
			err = setting_join(settings, strchr(name, '/') + 1, value);
	}
	return err;
}

int environment_read_settings(struct environment *environment)
{
	SYSFS_LIST(flaws);
	int err = 0;

	sysfs_list(&flaws, "/sys/devices/system/cpu/vulnerabilities/*");
	sysfs_for_each(path, &flaws) {
		char state[2 * ENVIRONMENT_TEXT_MAX];

		if (!err && sysfs_text(state, sizeof(state), "%s", path))
			err = setting_add(&environment->mitigations, basename(path), state);
	}
	for (unsigned int i = 0; !err && i < environment->disks.count; i++) {
		const struct disk *disk = &environment->disks.at[i];

		err = disk_modules_add(environment, disk) ?:
		      queue_add(&environment->queue_settings, disk->whole, "queue/*") ?:
		      queue_add(&environment->queue_settings, disk->whole, "queue/iosched/*") ?:
		      queue_add(&environment->queue_settings, disk->whole, "device/queue_depth");
	}
	return err ?: arguments_add(&environment->kernel_arguments);
}
