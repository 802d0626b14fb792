// SPDX-License-Identifier: GPL-2.0-only
#include <linux/blk-cgroup.h>
#include <linux/hash.h>
#include <linux/pagemap.h>
#include <linux/swap.h>

#include "call/call.h"
#include "owner.h"
#include "probes.h"

/* Interrupts are off while a path is written, so a deeper one loses its first folders. */
#define MAX_COMPONENTS 32

/* @text may be overwritten meanwhile, by a rename, but there is always a NUL. */
static void write_component(struct dperf_cpu *cpu, const char *text, u64 time)
{
	size_t left = strnlen(text, NAME_MAX);

	while (left) {
		struct dperf_ev_name *event = dperf_ring_reserve(&cpu->ring);
		size_t bytes = min(left, sizeof(event->text));

		left -= bytes;
		event->head = DPERF_HEAD(DPERF_EV_NAME, left ? DPERF_NAME_GOES_ON : 0, time);
		memset(event->text, 0, sizeof(event->text));
		memcpy(event->text, text, bytes);
		dperf_ring_commit(&cpu->ring, event, sizeof(*event));
		text += bytes;
	}
}

/*
 * No lock is taken and no reference: dentries and their names are freed by RCU, and
 * rename_lock's count shows whether the walk has met a rename. Returns whether it is whole.
 */
static bool write_path(struct dperf_cpu *cpu, const struct dentry *dentry, u64 time)
{
	unsigned int sequence = raw_read_seqcount(&rename_lock.seqcount), left = MAX_COMPONENTS;

	for (; left && dentry != READ_ONCE(dentry->d_parent); left--) {
		/* Pairs with the release in __d_alloc(). */
		write_component(cpu, (const char *)smp_load_acquire(&dentry->d_name.name), time);
		dentry = READ_ONCE(dentry->d_parent);
	}
	if (!left)
		write_component(cpu, "...", time);
	return !(sequence & 1) && !read_seqcount_retry(&rename_lock.seqcount, sequence);
}

static bool write_file(struct dperf_cpu *cpu, const struct inode *inode,
		       const struct dentry *dentry, u64 key, u64 time)
{
	const struct hlist_node *alias = READ_ONCE(inode->i_dentry.first);
	bool raw = inode->i_sb == blockdev_superblock, whole = raw;
	dev_t device = raw ? I_BDEV((struct inode *)inode)->bd_dev : inode->i_sb->s_dev;
	u64 lost = cpu->ring.lost;

	if (!dentry && alias)
		dentry = container_of(alias, struct dentry, DPERF_D_ALIAS);
	rcu_read_lock();
	if (dentry && !raw)
		whole = write_path(cpu, dentry, time);
	rcu_read_unlock();
	whole &= cpu->ring.lost == lost;
	dperf_write(cpu, struct dperf_ev_file,
		    DPERF_HEAD(DPERF_EV_FILE, (raw ? DPERF_FILE_DEVICE : 0) |
					      (whole ? 0 : DPERF_FILE_NAMELESS), time),
		    key, inode->i_ino, new_encode_dev(device), dperf_inode_disk(inode));
	return (whole || !dentry) && cpu->ring.lost == lost;
}

void dperf_file_write(struct dperf_cpu *cpu, const struct inode *inode, const struct dentry *dentry,
		      u64 time)
{
	u64 key = dperf_file_key(inode);

	*dperf_file_tag(cpu, key) = write_file(cpu, inode, dentry, key, time) ?
				    key ^ dperf_name_epoch(time) : 0;
}

/*
 * The page cache's own I/O has its pages locked or under write-back. The pages of
 * direct I/O are the caller's buffer, which may well map some other file.
 */
static const struct inode *cached_inode(struct bio *bio, struct folio *folio)
{
	const struct address_space *mapping = folio_mapping(folio);

	if (bio_op(bio) == REQ_OP_READ ? !folio_test_locked(folio) || folio_test_uptodate(folio) :
					 !folio_test_writeback(folio) || bio->bi_opf & REQ_IDLE)
		return NULL;
	return mapping ? mapping->host : NULL;
}

static bool in_jbd2(void)
{
	return current->flags & PF_KTHREAD && !memcmp(current->comm, "jbd2/", 5);
}

/* md writes its superblock and its bitmap as a log is written, in the name of the member's holder. */
static bool is_holders_own(const struct bio *bio)
{
#ifdef DPERF_HAS_BI_BDEV
	return bio->bi_private && bio->bi_private == READ_ONCE(bio->bi_bdev->bd_holder);
#else
	return false;
#endif
}

/* Sets @inode for DPERF_DATA_CACHED. */
static enum dperf_data data_of(struct bio *bio, const struct inode **inode)
{
	struct folio *folio;

	if (!bio_has_data(bio))
		return in_jbd2() ? DPERF_DATA_JOURNAL : DPERF_DATA_NONE;
	folio = page_folio(bio_page(bio));
	/* A log's writes say that more may follow. A file system's other metadata does not. */
	if (bio->bi_opf & REQ_META)
		return (bio->bi_opf & REQ_IDLE && !is_holders_own(bio)) || in_jbd2() ?
		       DPERF_DATA_JOURNAL : DPERF_DATA_META;
	if (bio->bi_opf & REQ_SWAP || (folio_test_swapcache(folio) && folio_test_locked(folio) &&
				       !folio_test_uptodate(folio)))
		return DPERF_DATA_SWAP;

	*inode = folio_test_swapcache(folio) ? NULL : cached_inode(bio, folio);
	if (in_jbd2() && (!*inode || (*inode)->i_sb == blockdev_superblock))
		return DPERF_DATA_JOURNAL;
	return *inode ? DPERF_DATA_CACHED : DPERF_DATA_DIRECT;
}

void dperf_file_of_bio(struct dperf_cpu *cpu, struct bio *bio, u64 time)
{
	const struct inode *inode = NULL;
	enum dperf_data data = data_of(bio, &inode);
	u64 key;

	dperf_file_system_learn(bio, data, inode);
	dperf_call_announce(cpu, time);
	key = data == DPERF_DATA_CACHED ? dperf_file_name(cpu, inode, NULL, time) : 0;
	dperf_write(cpu, struct dperf_ev_key, DPERF_HEAD(DPERF_EV_DATA, data, time), key);
}

/* A folio has just become dirty. Its mapping is not tagged yet if it is the first. */
void dperf_on_writeback_dirty_folio(void *data, struct folio *folio, struct address_space *mapping)
{
	const struct inode *inode = mapping ? mapping->host : NULL;
	struct dperf_cpu *cpu;
	unsigned long flags;
	u64 now, key;
	bool first, traced;

	if (!inode || !in_task() || current->flags & PF_KTHREAD)
		return;
	traced = dperf_inode_is_traced(inode);
	dperf_call_note_dirty(traced);
	if (!traced)
		return;
	first = !mapping_tagged(mapping, PAGECACHE_TAG_DIRTY);
	cpu = dperf_cpu_get(flags);
	if (first || cpu->dirty_tag != (dperf_file_key(inode) ^ current->tgid)) {
		cpu->dirty_tag = dperf_file_key(inode) ^ current->tgid;
		now = dperf_stamp(cpu);
		dperf_context_name(cpu, current, now);
		key = dperf_file_name(cpu, inode, NULL, now);
		dperf_write(cpu, struct dperf_ev_call, DPERF_HEAD(DPERF_EV_DIRTY, first, now),
			    current->pid, 0, key);
	}
	dperf_cpu_put(flags);
}

#ifdef CONFIG_BLK_CGROUP
/*
 * A bio has the nearest cgroup that the io controller is on for. That is all that is known of
 * write-back. Where it is the submitting process's too, that one's own cgroup is more exact.
 */
static struct cgroup *cgroup_of(struct bio *bio)
{
	const struct cgroup_subsys_state *css = bio ? bio_blkcg_css(bio) : NULL;

	if (css && (current->flags & PF_KTHREAD || css != task_css(current, io_cgrp_id)))
		return css->cgroup;
	return task_dfl_cgroup(current);
}

static void write_cgroup_path(struct dperf_cpu *cpu, struct cgroup *cgroup, u64 time)
{
	for (unsigned int left = MAX_COMPONENTS; left && cgroup_parent(cgroup); left--) {
		write_component(cpu, rcu_dereference_raw(*(const char __rcu **)&cgroup->kn->name),
				time);
		cgroup = cgroup_parent(cgroup);
	}
	if (cgroup_parent(cgroup))
		write_component(cpu, "...", time);
}

void dperf_cgroup_write(struct dperf_cpu *cpu, struct bio *bio, u64 time)
{
	u64 lost = cpu->ring.lost, id, tag, *known;
	struct cgroup *cgroup;

	rcu_read_lock();
	cgroup = cgroup_of(bio);
	id = cgroup_id(cgroup) ^ (u64)cgroup->root->hierarchy_id << 56;
	tag = id ^ dperf_name_epoch(time);
	known = &cpu->file_tags[hash_64(id, DPERF_FILE_TAG_BITS)];
	if (*known != tag)
		write_cgroup_path(cpu, cgroup, time);
	rcu_read_unlock();
	if (id != cpu->cgroup || *known != tag)
		dperf_write(cpu, struct dperf_ev_key,
			    DPERF_HEAD(DPERF_EV_CGROUP, *known != tag && cpu->ring.lost == lost, time),
			    id);
	*known = cpu->ring.lost == lost ? tag : 0;
	cpu->cgroup = *known ? id : 0;
	cpu->cgroup_tag = *known ? dperf_cgroup_tag(bio, time) : 0;
}
#endif
