// SPDX-License-Identifier: GPL-2.0-only
/* The commands of uapi/dperf.h. */
#include <linux/blkdev.h>
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/security.h>
#include <net/genetlink.h>

#include "capture.h"
#include "counting.h"
#include "cpu_time.h"
#include "device.h"
#include "hook.h"
#include "netlink.h"
#include "uapi/version.h"

static struct genl_family family;

static const struct nla_policy disk_policy[DPERF_DISK_A_MAX + 1] = {
	[DPERF_DISK_A_FD]	= { .type = NLA_U32 },
	[DPERF_DISK_A_HIDDEN]	= { .type = NLA_NUL_STRING, .len = DISK_NAME_LEN - 1 },
};

static const struct nla_policy policy[DPERF_A_MAX + 1] = {
	[DPERF_A_ABI]		= { .type = NLA_U32 },
	[DPERF_A_FD]		= { .type = NLA_U32 },
	[DPERF_A_RING_BYTES]	= { .type = NLA_U32 },
	[DPERF_A_FLAGS]		= NLA_POLICY_MASK(NLA_U32, DPERF_F_ALL),
	[DPERF_A_DISK]		= NLA_POLICY_NESTED(disk_policy),
	[DPERF_A_FUNCTION]	= { .type = NLA_U32 },
	[DPERF_A_ROUTINE]	= { .type = NLA_U32 },
	[DPERF_A_ADDRESS]	= { .type = NLA_U64 },
	[DPERF_A_FILE_SYSTEMS]	= { .type = NLA_BINARY },
	[DPERF_A_FILES]		= { .type = NLA_BINARY },
	[DPERF_A_INDEX]		= { .type = NLA_U32 },
	[DPERF_A_SLOW_NS]	= { .type = NLA_U64 },
};

static int fill_info(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	pid_t owner = dperf_capture_owner();

	if (nla_put_u32(reply, DPERF_A_ABI, DPERF_ABI) ||
	    nla_put_string(reply, DPERF_A_VERSION, DPERF_VERSION) ||
	    nla_put_u64_64bit(reply, DPERF_A_TIME, ktime_get_ns(), DPERF_A_PAD) ||
	    nla_put_u32(reply, DPERF_A_HOOKS, dperf_kernel_lacks()) ||
	    (owner && nla_put_u32(reply, DPERF_A_OWNER, owner)))
		return -EMSGSIZE;
	return 0;
}

static int parse_disk(struct genl_info *info, const struct nlattr *attr,
		      struct dperf_disk_name *name)
{
	struct nlattr *disk[DPERF_DISK_A_MAX + 1];
	int err = nla_parse_nested(disk, DPERF_DISK_A_MAX, attr, disk_policy, info->extack);

	if (err)
		return err;
	if (!disk[DPERF_DISK_A_FD]) {
		NL_SET_ERR_MSG_ATTR(info->extack, attr, "a disk needs a descriptor");
		return -EINVAL;
	}
	name->fd = nla_get_u32(disk[DPERF_DISK_A_FD]);
	if (disk[DPERF_DISK_A_HIDDEN])
		name->hidden = nla_data(disk[DPERF_DISK_A_HIDDEN]);
	return 0;
}

static int parse_disks(struct genl_info *info, struct dperf_config *config)
{
	struct nlattr *attr;
	int left, err;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) != DPERF_A_DISK)
			continue;
		if (config->nr_disks == DPERF_MAX_DISKS) {
			NL_SET_ERR_MSG_ATTR(info->extack, attr, "too many disks for one capture");
			return -E2BIG;
		}
		err = parse_disk(info, attr, &config->disks[config->nr_disks++]);
		if (err)
			return err;
	}
	return 0;
}

static int check_abi(struct genl_info *info)
{
	if (info->attrs[DPERF_A_ABI] && nla_get_u32(info->attrs[DPERF_A_ABI]) == DPERF_ABI)
		return 0;
	GENL_SET_ERR_MSG(info, "tool and module are of different versions");
	return -EPROTO;
}

static int parse_config(struct genl_info *info, struct dperf_config *config)
{
	struct nlattr **attrs = info->attrs;
	int err = check_abi(info);

	if (err)
		return err;
	if (!attrs[DPERF_A_RING_BYTES] || !attrs[DPERF_A_FLAGS] || !attrs[DPERF_A_DISK]) {
		GENL_SET_ERR_MSG(info, "a capture needs a ring size, flags and a disk");
		return -EINVAL;
	}
	config->ring_bytes = nla_get_u32(attrs[DPERF_A_RING_BYTES]);
	config->flags = nla_get_u32(attrs[DPERF_A_FLAGS]);
	if (attrs[DPERF_A_FILE_SYSTEMS])
		config->nr_file_systems = nla_memcpy(config->file_systems, attrs[DPERF_A_FILE_SYSTEMS],
						     sizeof(config->file_systems)) /
					  sizeof(*config->file_systems);
	if (attrs[DPERF_A_FILES])
		config->nr_files = nla_memcpy(config->files, attrs[DPERF_A_FILES],
					      sizeof(config->files)) / sizeof(*config->files);
	return parse_disks(info, config);
}

static int fill_start(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_config *config = kzalloc(sizeof(*config), GFP_KERNEL);
	struct dperf_started started = {};
	int err;

	if (!config)
		return -ENOMEM;
	err = parse_config(info, config);
	if (!err)
		err = dperf_capture_start(file, config, &started, info->extack);
	kfree(config);
	if (err)
		return err;

	if (nla_put_u32(reply, DPERF_A_CPUS, nr_cpu_ids) ||
	    nla_put_u32(reply, DPERF_A_HOOKS, started.hooks) ||
	    nla_put_u32(reply, DPERF_A_PID, task_tgid_nr(current)) ||
	    nla_put(reply, DPERF_A_COSTS, sizeof(started.costs), started.costs) ||
	    nla_put(reply, DPERF_A_PAUSED_COSTS, sizeof(started.paused_costs), started.paused_costs))
		return -EMSGSIZE;
	return 0;
}

static int fill_enrol(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return dperf_capture_enrol(file, info->extack) ?:
	       nla_put_u32(reply, DPERF_A_PID, task_pid_nr(current));
}

static int fill_stop(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return dperf_capture_stop(file, info->extack);
}

static int fill_pause(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return dperf_capture_pause(file, info->extack);
}

static int fill_resume(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return dperf_capture_resume(file, info->extack);
}

static int fill_cpu_time(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_cpu_time time = dperf_cpu_time();

	return nla_put(reply, DPERF_A_CPU_TIME, sizeof(time), &time);
}

static int fill_stats(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_stats stats = {};

	return dperf_capture_count(file, &stats, info->extack) ?:
	       nla_put_u32(reply, DPERF_A_HOOKS, stats.hooks) ?:
	       nla_put_u32(reply, DPERF_A_PID, task_pid_nr(current)) ?:
	       nla_put_u64_64bit(reply, DPERF_A_LOST, stats.lost, DPERF_A_PAD) ?:
	       nla_put_u64_64bit(reply, DPERF_A_MISSED, stats.missed, DPERF_A_PAD);
}

static int fill_name(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct nlattr *routine = info->attrs[DPERF_A_ROUTINE], *at = info->attrs[DPERF_A_ADDRESS];
	struct nlattr *number = routine ?: info->attrs[DPERF_A_FUNCTION];
	char name[KSYM_SYMBOL_LEN];
	unsigned long address = 0;
	int err = dperf_capture_function(file, routine, number ? nla_get_u32(number) : 0, &address,
					 info->extack);

	if (!err && at) {
		/* By asking about any address, one could find where the kernel lies. */
		err = security_locked_down(LOCKDOWN_PERF);
		if (err)
			GENL_SET_ERR_MSG(info, "lockdown keeps samples from being named");
		address = nla_get_u64(at);
	}
	if (err || !address)
		return err;
	/* What has no name is printed as its address. */
	sprint_symbol_no_offset(name, address);
	return nla_put_string(reply, DPERF_A_NAME, str_has_prefix(name, "0x") ? "" : name);
}

/* One that is missing is refused like any that is too high. */
static u32 index_of(const struct genl_info *info)
{
	return info->attrs[DPERF_A_INDEX] ? nla_get_u32(info->attrs[DPERF_A_INDEX]) : U32_MAX;
}

static int fill_count(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_count_config config = { .index = index_of(info) };
	struct nlattr **attrs = info->attrs;
	int err = check_abi(info);
	u32 hooks;

	if (err)
		return err;
	if (!attrs[DPERF_A_FLAGS] || !attrs[DPERF_A_SLOW_NS] || !attrs[DPERF_A_DISK]) {
		GENL_SET_ERR_MSG(info, "counting needs flags, a time that is slow and a disk");
		return -EINVAL;
	}
	config.flags = nla_get_u32(attrs[DPERF_A_FLAGS]);
	config.slow_ns = nla_get_u64(attrs[DPERF_A_SLOW_NS]);
	return parse_disk(info, attrs[DPERF_A_DISK], &config.name) ?:
	       dperf_counting_add(file, &config, &hooks, info->extack) ?:
	       nla_put_u32(reply, DPERF_A_HOOKS, hooks);
}

static int fill_uncount(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return dperf_counting_remove(file, index_of(info), info->extack);
}

static int fill_counts(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_disk_counts *counts = kzalloc(sizeof(*counts), GFP_KERNEL);
	int err = counts ? dperf_counting_read(file, index_of(info), counts, info->extack) : -ENOMEM;

	err = err ?: nla_put(reply, DPERF_A_COUNTS, sizeof(*counts), counts);
	kfree(counts);
	return err;
}

static int fill_notices(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	struct dperf_notice *notices = kmalloc_array(DPERF_NOTICES_PER_REPLY, sizeof(*notices),
						     GFP_KERNEL);
	unsigned int count;
	u64 unlisted;
	int err;

	if (!notices)
		return -ENOMEM;
	count = dperf_notices_take(file, notices, &unlisted);
	err = nla_put(reply, DPERF_A_NOTICES, count * sizeof(*notices), notices) ?:
	      nla_put_u64_64bit(reply, DPERF_A_LOST, unlisted, DPERF_A_PAD);
	kfree(notices);
	return err;
}

static int fill_busy(struct genl_info *info, struct file *file, struct sk_buff *reply)
{
	return nla_put_u32(reply, DPERF_A_BUSY, dperf_counting_is_busy(file));
}

static int (*const fill[])(struct genl_info *, struct file *, struct sk_buff *) = {
	[DPERF_CMD_INFO]	= fill_info,
	[DPERF_CMD_START]	= fill_start,
	[DPERF_CMD_ENROL]	= fill_enrol,
	[DPERF_CMD_STOP]	= fill_stop,
	[DPERF_CMD_STATS]	= fill_stats,
	[DPERF_CMD_NAME]	= fill_name,
	[DPERF_CMD_PAUSE]	= fill_pause,
	[DPERF_CMD_RESUME]	= fill_resume,
	[DPERF_CMD_CPU_TIME]	= fill_cpu_time,
	[DPERF_CMD_COUNT]	= fill_count,
	[DPERF_CMD_UNCOUNT]	= fill_uncount,
	[DPERF_CMD_COUNTS]	= fill_counts,
	[DPERF_CMD_NOTICES]	= fill_notices,
	[DPERF_CMD_BUSY]	= fill_busy,
};

static int answer(struct genl_info *info, struct file *file)
{
	struct sk_buff *reply = genlmsg_new(NLMSG_GOODSIZE, GFP_KERNEL);
	u8 cmd = info->genlhdr->cmd;
	void *header;
	int err;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &family, 0, cmd);
	err = header ? fill[cmd](info, file, reply) : -EMSGSIZE;
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int answer_anyone(struct sk_buff *skb, struct genl_info *info)
{
	return answer(info, NULL);
}

/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which is not enough to watch every task. */
static int answer_admin(struct sk_buff *skb, struct genl_info *info)
{
	struct file *file = NULL;
	int err;

	if (!netlink_capable(skb, CAP_SYS_ADMIN)) {
		GENL_SET_ERR_MSG(info, "needs CAP_SYS_ADMIN in the initial user namespace");
		return -EPERM;
	}
	if (info->attrs[DPERF_A_FD])
		file = dperf_device_get(nla_get_u32(info->attrs[DPERF_A_FD]));
	if (!file) {
		GENL_SET_ERR_MSG(info, "needs a descriptor of /dev/dperf");
		return -EBADF;
	}
	err = answer(info, file);
	fput(file);
	return err;
}

static const struct genl_small_ops ops[] = {
	{ .cmd = DPERF_CMD_INFO,	.doit = answer_anyone },
	{ .cmd = DPERF_CMD_START,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_ENROL,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_STOP,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_STATS,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_NAME,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_PAUSE,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_RESUME,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_CPU_TIME,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_COUNT,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_UNCOUNT,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_COUNTS,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_NOTICES,	.doit = answer_admin },
	{ .cmd = DPERF_CMD_BUSY,	.doit = answer_admin },
};

/*
 * There is no MODULE_ALIAS_GENL_FAMILY on purpose: it would let any user load the module. Nor is
 * there .netnsok, so the family is not found from a container's network namespace.
 */
static struct genl_family family __ro_after_init = {
	.name		= DPERF_NAME,
	.version	= DPERF_ABI,
	.maxattr	= DPERF_A_MAX,
	.policy		= policy,
	.small_ops	= ops,
	.n_small_ops	= ARRAY_SIZE(ops),
	.parallel_ops	= true,
	.module		= THIS_MODULE,
};

int dperf_netlink_register(void)
{
	return genl_register_family(&family);
}

void dperf_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
