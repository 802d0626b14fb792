// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <mntent.h>

#include "capture/hold_settings.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

#define VALUE_MAX 256

static const struct source {
	enum dperf_hold by;
	const char *file;
} disk_files[] = {
	{ DPERF_HOLD_TAG, "queue/nr_requests" },
	{ DPERF_HOLD_TAG, "device/queue_depth" },
	{ DPERF_HOLD_WBT, "queue/wbt_lat_usec" },
	{ DPERF_HOLD_SCHEDULER, "queue/scheduler" },
	{ DPERF_HOLD_SCHEDULER, "queue/iosched/slice_idle" },
	{ DPERF_HOLD_SCHEDULER, "queue/iosched/read_lat_nsec" },
	{ DPERF_HOLD_SCHEDULER, "queue/iosched/write_lat_nsec" },
	{ DPERF_HOLD_RESUME, "device/power/control" },
	{ DPERF_HOLD_RESUME, "device/power/autosuspend_delay_ms" },
	{}
}, v2_root_files[] = {
	{ DPERF_HOLD_IO_COST, "io.cost.qos" },
	{ DPERF_HOLD_IO_COST, "io.cost.model" },
	{}
}, v2_files[] = {
	{ DPERF_HOLD_IO_MAX, "io.max" },
	{ DPERF_HOLD_IO_COST, "io.weight" },
	{ DPERF_HOLD_IO_LATENCY, "io.latency" },
	{}
}, v1_files[] = {
	{ DPERF_HOLD_IO_MAX, "blkio.throttle.read_bps_device" },
	{ DPERF_HOLD_IO_MAX, "blkio.throttle.write_bps_device" },
	{ DPERF_HOLD_IO_MAX, "blkio.throttle.read_iops_device" },
	{ DPERF_HOLD_IO_MAX, "blkio.throttle.write_iops_device" },
	{}
};

struct walk {
	struct hold_settings *list;
	const struct disk_set *disks;
	const char *mount;
	char cgroup[PATH_MAX];		/* empty for the root */
};

static int add(struct hold_settings *list, const struct hold_setting *like)
{
	struct hold_setting *setting;

	if (list->count == META_MAX_SETTINGS)
		return 0;
	setting = array_add(list);
	if (!setting)
		return -ENOMEM;
	setting->by = like->by;
	return text_keep(&setting->disk, like->disk) ?: text_keep(&setting->cgroup, like->cgroup) ?:
	       text_keep(&setting->name, like->name) ?: text_keep(&setting->value, like->value);
}

/* Partitions share their disk's settings. */
static bool is_first_of_its_disk(const struct disk_set *disks, const struct disk *disk)
{
	for (const struct disk *other = disks->at; other < disk; other++) {
		if (!strcmp(other->whole, disk->whole))
			return false;
	}
	return true;
}

static bool is_idle(const struct disk *disk)
{
	char counts[64];

	return sysfs_text(counts, sizeof(counts), SYSFS_BLOCK "%s/inflight", disk->whole) &&
	       !strpbrk(counts, "123456789");
}

static int disk_read(struct hold_settings *list, const struct disk *disk)
{
	char value[VALUE_MAX];
	int err = 0;

	for (const struct source *source = disk_files; !err && source->file; source++) {
		if (sysfs_choice(value, sizeof(value), SYSFS_BLOCK "%s/%s", disk->whole, source->file))
			err = add(list, &(struct hold_setting) {
				source->by, (char *)disk->whole, NULL, basename(source->file), value
			});
	}
	return err;
}

/* "rbps=max wbps=1048576" becomes "wbps=1048576". */
static void keep_limits(char *value, size_t size, char *words)
{
	*value = '\0';
	for (const char *word; (word = strsep(&words, "\n "));) {
		if (!strstr(word, "=max"))
			string_append(value, size, " ", word);
	}
}

/* A line begins with a disk's number, or with "default" for all disks. */
static int line_read(struct walk *walk, const struct source *source, char *line)
{
	const char *device = strsep(&line, " ");
	struct hold_setting found = {
		source->by, NULL, *walk->cgroup ? walk->cgroup : "/", (char *)source->file,
		(char[VALUE_MAX]) {}
	};
	char name[DISK_NAME_MAX];
	unsigned int major, minor;

	keep_limits(found.value, VALUE_MAX, line);
	if (!*found.value)
		return 0;
	if (!strcmp(device, "default"))
		return strcmp(found.value, "100") ? add(walk->list, &found) : 0;
	if (sscanf(device, "%u:%u", &major, &minor) != 2 || !disk_name_of(name, makedev(major, minor)))
		return 0;
	found.disk = name;
	for (unsigned int i = 0; i < walk->disks->count; i++) {
		if (!strcmp(walk->disks->at[i].whole, name))
			return add(walk->list, &found);
	}
	return 0;
}

static int files_read(struct walk *walk, const struct source *sources)
{
	int err = 0;

	for (; sources->file; sources++) {
		__autofclose FILE *file = sysfs_open("%s%s/%s", walk->mount, walk->cgroup,
						     sources->file);
		char line[VALUE_MAX];

		while (!err && file && fgets(line, sizeof(line), file))
			err = line_read(walk, sources, line);
	}
	return err;
}

/* No cgroup has the controller unless its parent has, which keeps most of a tree unvisited. */
static int tree_read(struct walk *walk, const struct source *sources, const char *mark)
{
	size_t length = strlen(walk->cgroup);
	__autofree char *path = NULL;
	struct dirent *entry;
	DIR *folder;
	int err;

	if (!sysfs_exists("%s%s/%s", walk->mount, walk->cgroup, mark))
		return 0;
	if (asprintf(&path, "%s%s%s", sysfs_root, walk->mount, walk->cgroup) < 0) {
		path = NULL;
		return error_nomem();
	}
	err = files_read(walk, sources);
	folder = opendir(path);
	while (!err && folder && (entry = readdir(folder))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, "..") || length + strlen(entry->d_name) + 2 > PATH_MAX)
			continue;
		stpcpy(stpcpy(walk->cgroup + length, "/"), entry->d_name);
		err = tree_read(walk, sources, mark);
		walk->cgroup[length] = '\0';
	}
	if (folder)
		closedir(folder);
	return err;
}

/* The first mount that has the controller is the only one that is read. */
static int cgroups_read(struct hold_settings *list, const struct disk_set *disks)
{
	__autofclose FILE *mounts = sysfs_open("/proc/self/mounts");
	struct walk walk = { list, disks };
	char text[2 * PATH_MAX];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof(text))) {
		walk.mount = mount.mnt_dir;
		if (!strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "blkio"))
			return tree_read(&walk, v1_files, v1_files->file);
		if (!strcmp(mount.mnt_type, "cgroup2") && sysfs_exists("%s/io.stat", walk.mount))
			return tree_read(&walk, v2_files, "io.stat") ?:
			       files_read(&walk, v2_root_files);
	}
	return 0;
}

int hold_settings_read(struct hold_settings *list, const struct disk_set *disks, bool if_idle)
{
	int err = 0;

	for (const struct disk *disk = disks->at; !err && disk < disks->at + disks->count; disk++) {
		if (!disk->bio_based && is_first_of_its_disk(disks, disk) &&
		    (!if_idle || is_idle(disk)))
			err = disk_read(list, disk);
	}
	return err ?: cgroups_read(list, disks);
}

static bool is_same(const struct hold_setting *a, const struct hold_setting *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->cgroup ?: "", b->cgroup ?: "") &&
	       !strcmp(a->disk ?: "", b->disk ?: "");
}

int hold_settings_merge(struct hold_settings *list, const struct hold_settings *later)
{
	size_t count = list->count;
	int err = 0;

	for (size_t each = 0; !err && each < later->count; each++) {
		const struct hold_setting *new = &later->at[each];
		char both[2 * VALUE_MAX + 16];
		size_t i = 0;

		while (i < count && !is_same(&list->at[i], new))
			i++;
		if (i == count) {
			err = add(list, new);
		} else if (strcmp(list->at[i].value, new->value)) {
			snprintf(both, sizeof(both), "%s, later %s", list->at[i].value, new->value);
			free(list->at[i].value);
			err = text_keep(&list->at[i].value, both);
		}
	}
	return err;
}

void hold_settings_free(struct hold_settings *list)
{
	array_for_each(setting, list) {
		free(setting->disk);
		free(setting->cgroup);
		free(setting->name);
		free(setting->value);
	}
	array_free(list);
}
