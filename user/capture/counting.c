// SPDX-License-Identifier: GPL-2.0-only
#include "capture/counting.h"
#include "capture/genl.h"
#include "system/error.h"

#define __autoreply __cleanup(genl_reply_free)

static struct nl_msg *request_about(const struct module *module, enum dperf_cmd cmd,
				    unsigned int index)
{
	struct nl_msg *request = module_request(module, cmd);

	if (request)
		nla_put_u32(request, DPERF_A_INDEX, index);
	return request;
}

int counting_add(struct module *module, unsigned int index, const struct disk *disk, int fd,
		 u64 slow_ns, bool *sees_timeouts)
{
	struct nl_msg *request = request_about(module, DPERF_CMD_COUNT, index);
	struct genl_reply reply __autoreply = {};
	int err;

	if (request) {
		nla_put_u32(request, DPERF_A_ABI, DPERF_ABI);
		nla_put_u32(request, DPERF_A_FLAGS, module_machine_flags());
		nla_put_u64(request, DPERF_A_SLOW_NS, slow_ns);
		module_put_disk(request, disk, fd);
	}
	err = module_ask(module, request, &reply);
	if (!err && !(genl_reply_get(&reply, DPERF_A_HOOKS) & DPERF_HOOK_KPROBES))
		*sees_timeouts = false;
	return err;
}

int counting_remove(struct module *module, unsigned int index)
{
	struct genl_reply reply __autoreply = {};

	return module_ask(module, request_about(module, DPERF_CMD_UNCOUNT, index), &reply);
}

int counting_read(struct module *module, unsigned int index, struct dperf_disk_counts *counts)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, request_about(module, DPERF_CMD_COUNTS, index), &reply);

	if (!err)
		nla_memcpy(counts, reply.attrs[DPERF_A_COUNTS], sizeof(*counts));
	return err;
}

/* Returns how many it has added. */
static int notices_fetch(struct module *module, struct notices *notices)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, module_request(module, DPERF_CMD_NOTICES), &reply);
	const struct nlattr *attr = reply.attrs[DPERF_A_NOTICES];
	size_t count = attr ? nla_len(attr) / sizeof(struct dperf_notice) : 0;

	if (err)
		return err;
	notices->unlisted = genl_reply_get(&reply, DPERF_A_LOST);
	if (!count)
		return 0;
	if (!array_reserve(&notices->list, notices->list.count + count))
		return -ENOMEM;
	nla_memcpy(notices->list.at + notices->list.count, attr, count * sizeof(struct dperf_notice));
	notices->list.count += count;
	return count;
}

static int end_compare(const void *left, const void *right)
{
	const struct dperf_notice *a = left, *b = right;

	return (a->end > b->end) - (a->end < b->end);
}

int counting_take_notices(struct module *module, struct notices *notices)
{
	int count;

	notices->list.count = 0;
	do
		count = notices_fetch(module, notices);
	while (count == DPERF_NOTICES_PER_REPLY && notices->list.count < DPERF_MAX_NOTICES);
	if (notices->list.count)
		qsort(notices->list.at, notices->list.count, sizeof(*notices->list.at), end_compare);
	return min(count, 0);
}

int counting_is_busy(struct module *module, bool *is_busy)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, module_request(module, DPERF_CMD_BUSY), &reply);

	*is_busy = genl_reply_get(&reply, DPERF_A_BUSY);
	return err;
}
