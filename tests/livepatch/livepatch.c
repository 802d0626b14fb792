// SPDX-License-Identifier: GPL-2.0-only
/* A live patch of null_blk's submit routine, for the lab's guests. It counts its requests. */
#include <linux/blk-mq.h>
#include <linux/livepatch.h>
#include <linux/module.h>

static unsigned int requests;
module_param(requests, uint, 0444);

static blk_status_t patched_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	requests++;
	blk_mq_start_request(bd->rq);
	blk_mq_end_request(bd->rq, BLK_STS_OK);
	return BLK_STS_OK;
}

static struct klp_func functions[] = {
	{ .old_name = "null_queue_rq", .new_func = patched_queue_rq },
	{}
};

static struct klp_object objects[] = {
	{ .name = "null_blk", .funcs = functions },
	{}
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init livepatch_init(void)
{
	return klp_enable_patch(&patch);
}

/* Without one it could not be unloaded. */
static void __exit livepatch_exit(void)
{
}

module_init(livepatch_init);
module_exit(livepatch_exit);
MODULE_DESCRIPTION("A live patch of null_blk, for dperf's tests");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
