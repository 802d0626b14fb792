// SPDX-License-Identifier: GPL-2.0-only
/* Each request's true times, in /sys/kernel/debug/knowncostN. Read it while the disk is idle. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "knowncost.h"

static unsigned int log_size = 8192;
module_param(log_size, uint, 0444);
MODULE_PARM_DESC(log_size, "how many requests the log holds; later ones are left out");

void kc_log_add(struct kc_log *log, const struct kc_record *record)
{
	unsigned int index = atomic_fetch_add_unless(&log->count, 1, log_size);

	if (index < log_size)
		log->records[index] = *record;
}

static void *log_start(struct seq_file *file, loff_t *line)
{
	struct kc_log *log = file->private;

	if (!*line)
		return SEQ_START_TOKEN;
	return *line <= atomic_read(&log->count) ? &log->records[*line - 1] : NULL;
}

static void *log_next(struct seq_file *file, void *record, loff_t *line)
{
	++*line;
	return log_start(file, line);
}

static void log_stop(struct seq_file *file, void *record)
{
}

static int log_show(struct seq_file *file, void *line)
{
	const struct kc_record *record = line;

	if (line == SEQ_START_TOKEN) {
		seq_puts(file, "sector,queue,attempts,device_ns,recovery_ns,");
		seq_puts(file, "first_entered,entered,started,signalled,ended,never_slept\n");
		return 0;
	}
	seq_printf(file, "%llu,%u,%u,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%d\n", record->sector,
		   record->queue, record->attempts, record->device_ns, record->recovery_ns,
		   record->first_entered, record->entered, record->started, record->signalled,
		   record->ended, record->never_slept);
	return 0;
}

static const struct seq_operations log_sops = {
	.start = log_start,
	.next = log_next,
	.stop = log_stop,
	.show = log_show,
};
DEFINE_SEQ_ATTRIBUTE(log);

int kc_log_open(struct kc_log *log, const char *name)
{
	log->records = vmalloc_array(log_size, sizeof(*log->records));
	if (!log->records)
		return -ENOMEM;
	log->file = debugfs_create_file(name, 0400, NULL, log, &log_fops);
	return 0;
}

void kc_log_close(struct kc_log *log)
{
	debugfs_remove(log->file);
	vfree(log->records);
}
