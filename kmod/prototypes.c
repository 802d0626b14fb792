// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kprobe reads its function's arguments from registers, and the compiler cannot see that.
 * This file stops the build if a function that a header declares no longer takes what its
 * probe reads. It holds no code.
 */
#include <linux/fs.h>
#include <linux/scatterlist.h>
#include <scsi/scsi_host.h>

#include "compat.h"

#define IS(function, type) \
	static_assert(__builtin_types_compatible_p(typeof(*(function)), type), \
		      #function " is not what its probe expects")
#define OPERATION(name) (((struct blk_mq_ops *)NULL)->name)

IS(OPERATION(queue_rq), blk_status_t(struct blk_mq_hw_ctx *, const struct blk_mq_queue_data *));
IS(OPERATION(commit_rqs), void(struct blk_mq_hw_ctx *));
#ifdef DPERF_HAS_QUEUE_RQS
IS(OPERATION(queue_rqs), void(dperf_rq_list_t *));
#endif
#ifdef DPERF_POLL_TAKES_BATCH
IS(OPERATION(poll), int(struct blk_mq_hw_ctx *, struct io_comp_batch *));
#else
IS(OPERATION(poll), int(struct blk_mq_hw_ctx *));
#endif
#ifdef DPERF_TIMEOUT_TAKES_RESERVED
IS(OPERATION(timeout), enum blk_eh_timer_return(struct request *, bool));
#else
IS(OPERATION(timeout), enum blk_eh_timer_return(struct request *));
#endif

IS(blk_mq_complete_request, void(struct request *));
IS(blk_mq_complete_request_remote, bool(struct request *));
IS(vfs_fsync_range, int(struct file *, loff_t, loff_t, int));
IS(vfs_iter_read, ssize_t(struct file *, struct iov_iter *, loff_t *, rwf_t));
IS(vfs_iter_write, ssize_t(struct file *, struct iov_iter *, loff_t *, rwf_t));
#ifdef DPERF_HAS_FOLIOS
IS(__folio_start_writeback, typeof(__folio_start_writeback(NULL, false)) (struct folio *, bool));
#endif
IS(prepare_to_wait_exclusive, typeof(prepare_to_wait_exclusive(NULL, NULL, 0))
	(struct wait_queue_head *, struct wait_queue_entry *, int));
IS(scsi_host_set_state, int(struct Scsi_Host *, enum scsi_host_state));
IS(sg_miter_start, void(struct sg_mapping_iter *, struct scatterlist *, unsigned int, unsigned int));

#ifdef DPERF_CAN_TRACE_FUNCTIONS
#define FILE_OPERATION(name) (((struct file_operations *)NULL)->name)

IS(FILE_OPERATION(read_iter), ssize_t(struct kiocb *, struct iov_iter *));
IS(FILE_OPERATION(write_iter), ssize_t(struct kiocb *, struct iov_iter *));
IS(FILE_OPERATION(fsync), int(struct file *, loff_t, loff_t, int));
IS(FILE_OPERATION(splice_read),
	ssize_t(struct file *, loff_t *, struct pipe_inode_info *, size_t, unsigned int));
IS(((struct address_space_operations *)NULL)->writepages,
	int(struct address_space *, struct writeback_control *));
#endif
