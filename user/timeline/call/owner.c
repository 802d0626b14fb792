// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "timeline/call/kind.h"
#include "timeline/call/owner.h"

static u32 fold(u64 key)
{
	return key ^ key >> 32;
}

static struct named *find(const struct table *table, u64 key)
{
	struct named *named = key ? table_get(table, fold(key)) : NULL;

	return named && named->key == key ? named : NULL;
}

struct named *owner_find_file(const struct timeline *tl, u64 key)
{
	return find(&tl->call.files, key);
}

static bool forget(void *value, void *before)
{
	struct named *named = value;

	if (named->seen > *(const u64 *)before)
		return false;
	free(named->path);
	free(named->within);
	free(named);
	return true;
}

static int time_compare(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void forget_older_half(struct timeline *tl, struct table *table)
{
	u64 *times __autofree = calloc(table->count, sizeof(*times));
	size_t count = 0;

	if (!ensure(tl, times))
		return;
	for (size_t i = 0; i < table->size; i++) {
		if (table->slots[i].value)
			times[count++] = ((const struct named *)table->slots[i].value)->seen;
	}
	qsort(times, count, sizeof(*times), time_compare);
	table_sweep(table, forget, &times[count / 2]);
}

static struct named *get(struct timeline *tl, struct table *table, u64 key)
{
	struct named *named;

	if (table->count >= OWNER_MAX_NAMES)
		forget_older_half(tl, table);
	named = table_get_or_add(table, fold(key), sizeof(*named));
	if (!ensure(tl, named))
		return NULL;
	if (named->key != key) {
		free(named->path);
		free(named->within);
		*named = (struct named) { .key = key };
	}
	named->seen = tl->now;
	return named;
}

/* A path comes with its last component first, and a long component in several pieces. */
void owner_on_name(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const char *text = event->body->name.text;
	size_t bytes = strnlen(text, sizeof(event->body->name.text));

	if (cpu->components.count > 2 * PATH_MAX ||
	    !ensure(tl, array_reserve(&cpu->components, cpu->components.count + bytes + 1)))
		return;
	memcpy(cpu->components.at + cpu->components.count, text, bytes);
	cpu->components.count += bytes;
	if (!(event->arg & DPERF_NAME_GOES_ON))
		cpu->components.at[cpu->components.count++] = '/';
}

/* To free(). It is empty for the root, and else starts with a slash. */
static char *take_path(struct timeline *tl, struct cpu *cpu)
{
	size_t left = cpu->components.count;
	char *path = malloc(left + 1), *end = path;

	cpu->components.count = 0;
	if (!ensure(tl, path))
		return NULL;
	while (left) {
		const char *slash = memrchr(cpu->components.at, '/', --left);
		size_t start = slash ? slash + 1 - cpu->components.at : 0;

		*end++ = '/';
		end = mempcpy(end, cpu->components.at + start, left - start);
		left = start;
	}
	*end = '\0';
	return path;
}

static size_t prefix_bytes(const char *folder)
{
	return strcmp(folder, "/") ? strlen(folder) : 0;
}

/* Of the mounts that show a path of a file system, the first that shows most of it. */
static const struct mount_setup *mount_of(const struct timeline *tl, u32 device, const char *path)
{
	const struct mount_setup *best = NULL;

	array_for_each(mount, &tl->setup->mounts) {
		size_t bytes = prefix_bytes(mount->root);

		if (mount->until_ns && mount->until_ns < tl->now)
			continue;
		if (mount->device == device && !strncmp(path, mount->root, bytes) &&
		    (!path[bytes] || path[bytes] == '/') &&
		    (!best || bytes < prefix_bytes(best->root)))
			best = mount;
	}
	return best;
}

static char *file_path(const struct timeline *tl, const struct event *event, const char *within)
{
	const struct dperf_ev_file *file = &event->body->file;
	const struct mount_setup *mount = mount_of(tl, file->device, within);
	const char *disk = tl->setup->environment.disks.at[file->disk].name;
	char *path;
	int len;

	if (event->arg & DPERF_FILE_NAMELESS)
		len = asprintf(&path, "%s: inode %" PRIu64, disk, (u64)file->inode);
	else if (!mount)
		len = asprintf(&path, "%s:%s", disk, *within ? within : "/");
	else if (!within[prefix_bytes(mount->root)])
		len = asprintf(&path, "%s", mount->target);
	else
		len = asprintf(&path, "%.*s%s", (int)prefix_bytes(mount->target), mount->target,
			       within + prefix_bytes(mount->root));
	return len < 0 ? NULL : path;
}

bool owner_disk_is_mounted(const struct timeline *tl, u8 disk)
{
	array_for_each(mount, &tl->setup->mounts) {
		if (mount->disk == disk)
			return true;
	}
	return false;
}

/* The module knows a disk by its queue, which all of its partitions share. */
static u8 disk_of_file(const struct timeline *tl, const struct dperf_ev_file *file)
{
	u8 found = NO_DISK;

	array_for_each(mount, &tl->setup->mounts) {
		if (mount->device == file->device &&
		    mount->disk < tl->setup->environment.disks.count)
			return mount->disk;
	}
	/* A file system that has no device of its own was found on that very disk. */
	if (!major(file->device))
		return file->disk;
	disk_mask_for_each(i, &tl->disks[file->disk].same_queue) {
		const struct disk *disk = &tl->setup->environment.disks.at[i];

		if (disk_device(disk) == file->device)
			return i;
		if (!disk->partition)
			found = i;
	}
	return found;
}

void owner_on_file(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_file *body = &event->body->file;
	char *within __autofree = take_path(tl, cpu);
	struct named *file;

	if (!within || body->disk >= tl->setup->environment.disks.count)
		return;
	file = get(tl, &tl->call.files, body->key);
	if (!file)
		return;
	file->disk = disk_of_file(tl, body);
	file->is_device = event->arg & DPERF_FILE_DEVICE;
	if (file->is_device || (file->path && event->arg & DPERF_FILE_NAMELESS))
		return;
	/* A file that is renamed keeps its first name, so that it has one row. Its mount may move. */
	if (!file->within && !(event->arg & DPERF_FILE_NAMELESS)) {
		file->within = within;
		within = NULL;
	}
	free(file->path);
	file->path = file_path(tl, event, file->within ?: within);
	ensure(tl, file->path);
}

void owner_on_cgroup(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	char *path = take_path(tl, cpu);
	struct named *cgroup = get(tl, &tl->call.cgroups, event->body->key.key);

	cpu->cgroup = event->body->key.key;
	if (cgroup && event->arg) {
		free(cgroup->path);
		cgroup->path = path;
	} else {
		free(path);
	}
}

void owner_on_data(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	cpu->data = event->arg < DPERF_DATA_COUNT ? event->arg : DPERF_DATA_NONE;
	cpu->file = event->body->key.key;
}

/* No page says who dirtied it. So a file's write-back has a cause only while there is just one. */
void owner_on_dirty(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = task_make_current(tl, cpu, event->body->call_enter.pid);
	struct named *file = owner_find_file(tl, event->body->call_enter.file);

	if (!file)
		return;
	file->seen = tl->now;
	if (event->arg) {
		file->dirtied = DIRTIED_BY_ONE;
		file->dirtier = task->process;
	} else if (file->dirtied != DIRTIED_BY_ONE || file->dirtier.pid != task->process.pid) {
		file->dirtied = DIRTIED_BY_SEVERAL;
	}
}

void owner_resolve(const struct timeline *tl, struct owner *owner)
{
	static const char *const kinds[DPERF_DATA_COUNT] = {
		[DPERF_DATA_META] = "(metadata)",
		[DPERF_DATA_JOURNAL] = "(journal)",
		[DPERF_DATA_SWAP] = "(swap)",
	};
	const struct named *file = owner_find_file(tl, owner->file_key);
	const struct named *cgroup = find(&tl->call.cgroups, owner->cgroup_key);

	owner->file = kinds[owner->data] ?: !file ? NULL : file->is_device ? "(raw)" : file->path;
	owner->call_name = owner->call ? call_name(tl, owner->call) : NULL;
	owner->cgroup = !cgroup || !cgroup->path ? NULL : *cgroup->path ? cgroup->path : "/";
}

void owners_free(struct timeline *tl)
{
	u64 all = UINT64_MAX;

	table_sweep(&tl->call.files, forget, &all);
	table_sweep(&tl->call.cgroups, forget, &all);
	table_free(&tl->call.files);
	table_free(&tl->call.cgroups);
	for (unsigned int i = 0; i < tl->nr_cpus; i++)
		array_free(&tl->cpus[i].components);
}
