/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cgroup and the file that I/O belongs to. Each is named in the ring before
 * its first use on a CPU, and again every second, so that user space can forget
 * old names and learns of new ones. Everything here runs with interrupts off.
 */
#ifndef _DPERF_OWNER_H
#define _DPERF_OWNER_H

#include <linux/cgroup.h>

#include "context.h"
#include "call/file_system.h"

void dperf_file_write(struct dperf_cpu *cpu, const struct inode *inode, const struct dentry *dentry,
		      u64 time);
void dperf_file_of_bio(struct dperf_cpu *cpu, struct bio *bio, u64 time);
void dperf_cgroup_write(struct dperf_cpu *cpu, struct bio *bio, u64 time);

/* The ring was rewound, so whatever was named in it has to be named again. */
static inline void dperf_owners_forget(struct dperf_cpu *cpu)
{
	cpu->cgroup_tag = 0;
	cpu->cgroup = 0;
	memset(cpu->file_tags, 0, sizeof(cpu->file_tags));
}

/* The second in which a name was said, for the tags of the caches. */
static __always_inline u64 dperf_name_epoch(u64 time)
{
	return time >> 30 << 40;
}

/* btrfs repeats inode numbers, and an inode's memory is used again. Together they differ. */
static __always_inline u64 dperf_file_key(const struct inode *inode)
{
	return (u64)dperf_id(inode) << 32 | (u32)(inode->i_ino ^ inode->i_generation << 8) | BIT(31);
}

static __always_inline u64 *dperf_file_tag(struct dperf_cpu *cpu, u64 key)
{
	return &cpu->file_tags[key >> (64 - DPERF_FILE_TAG_BITS)];
}

static __always_inline bool dperf_file_is_named(struct dperf_cpu *cpu, u64 key, u64 time)
{
	return likely(*dperf_file_tag(cpu, key) == (key ^ dperf_name_epoch(time)));
}

/* The key by which events know a file. Without @dentry, any of its names will do. */
static __always_inline u64 dperf_file_name(struct dperf_cpu *cpu, const struct inode *inode,
					   const struct dentry *dentry, u64 time)
{
	u64 key = dperf_file_key(inode);

	if (!dperf_file_is_named(cpu, key, time))
		dperf_file_write(cpu, inode, dentry, time);
	return key;
}

#ifdef CONFIG_BLK_CGROUP
static __always_inline u64 dperf_cgroup_tag(const struct bio *bio, u64 time)
{
	return (cgroup_id(rcu_dereference_raw(current->cgroups)->dfl_cgrp) +
		dperf_second_of(time)) ^ (bio ? (unsigned long)bio->bi_blkg : 0);
}

static __always_inline bool dperf_cgroup_is_noted(const struct dperf_cpu *cpu,
						  const struct bio *bio, u64 time)
{
	return likely(cpu->cgroup_tag == dperf_cgroup_tag(bio, time));
}
#else
static inline bool dperf_cgroup_is_noted(const struct dperf_cpu *cpu, const struct bio *bio,
					 u64 time)
{
	return true;
}
#endif

/* A CPU's bios and calls belong to the cgroup that it named last. A call has no @bio. */
static __always_inline void dperf_cgroup_note(struct dperf_cpu *cpu, struct bio *bio, u64 time)
{
	if (!dperf_cgroup_is_noted(cpu, bio, time))
		dperf_cgroup_write(cpu, bio, time);
}

#endif /* _DPERF_OWNER_H */
