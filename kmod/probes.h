/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes, each named for the tracepoint that hook.c puts it on. */
#ifndef _DPERF_PROBES_H
#define _DPERF_PROBES_H

#include "compat.h"

struct ata_queued_cmd;
struct io_kiocb;
struct irqaction;
struct linux_binprm;
struct pool_workqueue;
struct scsi_cmnd;

/* bio.c */
void dperf_on_block_bio_queue(void *data, struct bio *bio);
void dperf_on_block_bio_remap(void *data, struct bio *bio, dev_t dev, sector_t from);
void dperf_on_block_bio_complete(void *data, struct request_queue *queue, struct bio *bio);
void dperf_on_block_split(void *data, struct bio *bio, unsigned int sector);
void dperf_on_block_getrq(void *data, struct bio *bio);
void dperf_on_block_rq_remap(void *data, struct request *rq, dev_t dev, sector_t from);

/* request.c */
void dperf_on_block_rq_issue(void *data, struct request *rq);
void dperf_on_block_rq_requeue(void *data, struct request *rq);
void dperf_on_block_rq_complete(void *data, struct request *rq, blk_status_t error,
				unsigned int bytes);

/* hold.c */
void dperf_on_block_rq_insert(void *data, struct request *rq);

/* driver.c */
void dperf_on_scsi_dispatch_cmd_done(void *data, struct scsi_cmnd *cmd);
void dperf_on_nvme_sq(void *data, struct request *rq, __le16 head, int tail);

/* irq.c */
void dperf_on_irq_handler_entry(void *data, int irq, struct irqaction *action);
void dperf_on_irq_handler_exit(void *data, int irq, struct irqaction *action, int ret);
void dperf_on_hrtimer_expire_entry(void *data, struct hrtimer *timer, dperf_hrtimer_now_t now);
void dperf_on_hrtimer_expire_exit(void *data, struct hrtimer *timer);
void dperf_on_timer_expire_entry(void *data, struct timer_list *timer, unsigned long now);
void dperf_on_timer_expire_exit(void *data, struct timer_list *timer);
void dperf_on_call_function_single_entry(void *data, int vector);
void dperf_on_call_function_single_exit(void *data, int vector);
void dperf_on_softirq_raise(void *data, unsigned int vector);
void dperf_on_softirq_entry(void *data, unsigned int vector);
void dperf_on_softirq_exit(void *data, unsigned int vector);

/* sched.c */
void dperf_on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			   struct task_struct *next, unsigned int state);
void dperf_on_sched_waking(void *data, struct task_struct *task);
void dperf_on_workqueue_queue_work(void *data, int target, struct pool_workqueue *pwq,
				   struct work_struct *work);
void dperf_on_workqueue_execute_start(void *data, struct work_struct *work);
void dperf_on_workqueue_execute_end(void *data, struct work_struct *work, work_func_t func);

/* sleep.c */
void dperf_on_rcu_utilization(void *data, const char *what);
void dperf_on_worker_waking(void *data, struct task_struct *task);

/* transfer.c. It needs none of the arguments, which differ from kernel to kernel. */
void dperf_on_swiotlb_bounced(void *data);

/* call.c and owner.c. Where a tracepoint's arguments vary, see leading_arguments.h. */
void dperf_on_sched_process_fork(void *data, struct task_struct *parent, struct task_struct *child);
void dperf_on_sched_process_exec(void *data, struct task_struct *task, pid_t former_pid,
				 struct linux_binprm *binary);
void dperf_on_sys_enter(void *data, struct pt_regs *regs, long id);
void dperf_on_sys_exit(void *data, struct pt_regs *regs, long result);
void dperf_on_balance_dirty_pages(void *data);
void dperf_on_io_uring_submit_req(void *data, struct io_kiocb *req);
void dperf_on_io_uring_complete(void *data, void *ring, void *request);
void dperf_on_writeback_dirty_folio(void *data, struct folio *folio, struct address_space *mapping);

/* layer.c */
void dperf_on_layers_sys_enter(void *data, struct pt_regs *regs, long id);
void dperf_on_layers_sys_exit(void *data, struct pt_regs *regs, long result);
void dperf_on_layers_queue_work(void *data, int target, struct pool_workqueue *pwq,
				struct work_struct *work);
void dperf_on_layers_execute_start(void *data, struct work_struct *work);
void dperf_on_layers_execute_end(void *data, struct work_struct *work, work_func_t function);

/* ata.c */
void dperf_on_ata_qc_issue(void *data, struct ata_queued_cmd *qc);
void dperf_on_ata_sff_hsm_state(void *data, struct ata_queued_cmd *qc, unsigned char status);
void dperf_on_ata_sff_pio_transfer_data(void *data, struct ata_queued_cmd *qc,
					unsigned int offset, unsigned int count);

#endif /* _DPERF_PROBES_H */
