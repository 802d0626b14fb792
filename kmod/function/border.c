// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the borders between layers. The core kernel's are its entry points. Those of a file
 * system, a stacking driver or an I/O scheduler are read from its table of operations, so one
 * that dperf has never met is found like any other.
 */
#include <linux/file.h>
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/slab.h>

#include "../capture.h"
#include "../compat.h"
#include "../kprobe.h"
#include "border.h"
#include "layer.h"

#define MAX_BORDERS	1024
/* ftrace's hook follows the landing pad for indirect calls, if there is one. */
#define MAX_HOOK_OFFSET	4

static struct borders {
	unsigned int count;
	bool overflowed;
	unsigned long addresses[MAX_BORDERS + 1];
	struct dperf_border at[MAX_BORDERS];
	struct module *file_systems[DPERF_MAX_FILE_SYSTEMS];
	struct ftrace_ops trial;	/* is never registered */
} *borders;

notrace struct dperf_border dperf_border_at(unsigned long ip)
{
	for (unsigned int i = 0; borders && i < borders->count; i++) {
		if (ip - borders->addresses[i] <= MAX_HOOK_OFFSET)
			return borders->at[i];
	}
	return (struct dperf_border) {};
}

/* Returns whether @function is one that ftrace can hook. Its first layer counts. */
static bool add_kind(const void *function, enum dperf_layer layer, enum dperf_border_kind kind)
{
	unsigned long address = (unsigned long)function;

	if (!function || ftrace_set_filter_ip(&borders->trial, address, 0, true))
		return false;
	if (dperf_border_at(address).mark)
		return true;
	if (borders->count == MAX_BORDERS) {
		borders->overflowed = true;
		return true;
	}
	borders->addresses[borders->count] = address;
	borders->at[borders->count++] = (struct dperf_border) { DPERF_FUNCTION_MARK(layer), kind };
	return true;
}

static bool add(const void *function, enum dperf_layer layer)
{
	return add_kind(function, layer, DPERF_BORDER_PLAIN);
}

/* The probe reads its first argument, so prototypes.c checks each of these. */
static void add_for_file(const void *function, enum dperf_border_kind kind)
{
	add_kind(function, DPERF_LAYER_FILESYSTEM, kind);
}

static bool add_switch(const void *function)
{
	return add_kind(function, DPERF_LAYER_WAKEUP, DPERF_BORDER_SWITCHES);
}

/* Returns whether those are there without which one layer's time would pass for another's. */
static bool add_entry_points(bool any_process)
{
	if (any_process)
		add(dperf_kprobe_lookup("task_work_run"), DPERF_LAYER_SYSCALL);
	add_for_file(filemap_fault, DPERF_BORDER_TAKES_FAULT);
	add(dperf_kprobe_lookup("__blk_flush_plug"), DPERF_LAYER_BLOCK);
	add(io_schedule, DPERF_LAYER_WAKEUP);
	add(io_schedule_timeout, DPERF_LAYER_WAKEUP);
	add_switch(dperf_kprobe_lookup("schedule_idle"));
	add_switch(dperf_kprobe_lookup("preempt_schedule_irq"));

	return add(submit_bio, DPERF_LAYER_BLOCK) && add(submit_bio_noacct, DPERF_LAYER_BLOCK) &&
	       add(blk_finish_plug, DPERF_LAYER_BLOCK) && add_switch(schedule) &&
	       add(dperf_kprobe_lookup("try_to_wake_up"), DPERF_LAYER_WAKEUP);
}

/*
 * The scheduler's structs are private to the block layer. Its queue begins with a pointer to its
 * type. That begins with one pointer to a cache, and goes on with the operations, some of them
 * NULL, up to the first word that is no function. Returns whether there were any.
 */
static bool add_scheduler(const struct elevator_queue *elevator)
{
	unsigned int found = 0;
	void **word, *function;

	if (get_kernel_nofault(word, (void ***)elevator))
		return false;
	while (!get_kernel_nofault(function, ++word) &&
	       (!function || add(function, DPERF_LAYER_IOSCHED)))
		found += !!function;
	return found;
}

/* A timer may queue the block layer's own work, so it is followed from the start. */
static void add_work(const struct delayed_work *delayed)
{
	add(delayed->work.func, DPERF_LAYER_BLOCK);
	dperf_layers_follow_work(delayed->work.func);
}

static bool add_queue(const struct dperf_disk *disk)
{
	struct request_queue *queue = disk->queue;
	struct blk_mq_hw_ctx *hctx;
	unsigned long index;

	/* Completions outside an interrupt have no context that would tell where they end. */
	if (disk->poll)
		add(blk_mq_end_request_batch, DPERF_LAYER_COMPLETION);
	if (disk->bio_based)
		return add(queue->disk->fops->submit_bio, DPERF_LAYER_STACK) &&
		       add(bio_endio, DPERF_LAYER_COMPLETION);

	add_work(&queue->requeue_work);
	queue_for_each_hw_ctx(queue, hctx, index) {
		add_work(&hctx->run_work);
		break;
	}
	return !queue->elevator || add_scheduler(queue->elevator);
}

/* A change of scheduler waits for this count, as the disk's removal does. */
static int add_traced_disk(const struct dperf_disk *disk, struct netlink_ext_ack *extack)
{
	bool found;

	if (!percpu_ref_tryget_live(&disk->queue->q_usage_counter)) {
		NL_SET_ERR_MSG(extack, "the disk is being removed or reconfigured");
		return -ENODEV;
	}
	found = add_queue(disk);
	percpu_ref_put(&disk->queue->q_usage_counter);
	if (!found)
		NL_SET_ERR_MSG(extack, "ftrace cannot hook the disk's scheduler or stacking driver");
	return found ? 0 : -EOPNOTSUPP;
}

/* A table that holds nothing but functions, or also words that cannot pass for one. */
static void add_table(const void *table, size_t bytes)
{
	for (size_t i = 0; table && i < bytes / sizeof(void *); i++)
		add(((void *const *)table)[i], DPERF_LAYER_FILESYSTEM);
}

static void add_file(const struct file *file)
{
	const struct address_space_operations *pages = file->f_mapping->a_ops;
	const struct inode *inode = file_inode(file), *root = d_inode(inode->i_sb->s_root);
	const struct file_operations *ops = inode->i_fop;

	add_for_file(ops->read_iter, DPERF_BORDER_TAKES_KIOCB);
	add_for_file(ops->write_iter, DPERF_BORDER_TAKES_KIOCB);
	add_for_file(ops->fsync, DPERF_BORDER_TAKES_FILE);
	add_for_file(ops->splice_read, DPERF_BORDER_TAKES_FILE);
	add_for_file(pages->writepages, DPERF_BORDER_TAKES_MAPPING);
	add(ops->splice_write, DPERF_LAYER_FILESYSTEM);
	add(ops->fallocate, DPERF_LAYER_FILESYSTEM);
	add(pages->readahead, DPERF_LAYER_FILESYSTEM);
	if (S_ISBLK(inode->i_mode))
		return;
	add_table(inode->i_op, sizeof(*inode->i_op));
	add_table(root->i_op, sizeof(*root->i_op));
	add_table(root->i_fop, sizeof(*root->i_fop));
}

/*
 * The file system's module is held. If it left, ftrace would hook whatever came to its
 * addresses next, and the probe would take that function's argument for a file.
 */
static int add_file_system(unsigned int fd, struct module **held, struct netlink_ext_ack *extack)
{
	struct file *file = fget_raw(fd);
	const struct inode *inode = file ? file_inode(file) : NULL;
	bool is_good = inode && (S_ISREG(inode->i_mode) || S_ISBLK(inode->i_mode)) && inode->i_fop &&
		       inode->i_sb->s_root && try_module_get(inode->i_sb->s_type->owner);

	if (is_good) {
		*held = inode->i_sb->s_type->owner;
		add_file(file);
	} else {
		NL_SET_ERR_MSG(extack, "a file's descriptor is not that of a regular file or a disk");
	}
	if (file)
		fput(file);
	return is_good ? 0 : -EBADF;
}

int dperf_borders_find(const struct dperf_config *config, struct netlink_ext_ack *extack)
{
	int err = 0;

	borders = kvzalloc(sizeof(*borders), GFP_KERNEL);
	if (!borders)
		return -ENOMEM;
	dperf_layers_forget_work();
	if (!add_entry_points(config->flags & DPERF_F_SYSCALLS)) {
		NL_SET_ERR_MSG(extack, "ftrace cannot hook the block layer's or the scheduler's entry");
		err = -EOPNOTSUPP;
	}
	dperf_for_each_disk(disk)
		err = err ?: add_traced_disk(disk, extack);
	for (unsigned int i = 0; !err && i < config->nr_files; i++)
		err = add_file_system(config->files[i], &borders->file_systems[i], extack);
	ftrace_free_filter(&borders->trial);
	if (err || !borders->overflowed)
		return err;
	NL_SET_ERR_MSG(extack, "the disks have too many kinds of file system; trace fewer");
	return -E2BIG;
}

unsigned long *dperf_border_addresses(unsigned long more, unsigned int *count)
{
	borders->addresses[borders->count] = more;
	*count = borders->count + 1;
	return borders->addresses;
}

void dperf_borders_free(void)
{
	for (unsigned int i = 0; borders && i < ARRAY_SIZE(borders->file_systems); i++)
		module_put(borders->file_systems[i]);
	kvfree(borders);
	borders = NULL;
}
