// SPDX-License-Identifier: GPL-2.0-only
/* /dev/dperf: the rings are mapped from it, and a capture or counters last while it is open. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "capture.h"
#include "counting.h"
#include "device.h"

static int device_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file->private_data = NULL;
	return nonseekable_open(inode, file);
}

/* A mapping holds the file, so no ring is mapped any longer. */
static int device_release(struct inode *inode, struct file *file)
{
	dperf_capture_close(file);
	dperf_counting_close(file);
	return 0;
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= device_open,
	.mmap		= dperf_capture_mmap,
	.release	= device_release,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= DPERF_NAME,
	.fops	= &device_fops,
	.mode	= 0600,
};

struct file *dperf_device_get(unsigned int fd)
{
	struct file *file = fget(fd);

	if (file && file->f_op != &device_fops) {
		fput(file);
		return NULL;
	}
	return file;
}

int dperf_device_register(void)
{
	return misc_register(&device);
}

void dperf_device_unregister(void)
{
	misc_deregister(&device);
}
