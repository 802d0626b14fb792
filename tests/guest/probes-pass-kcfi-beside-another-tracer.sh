# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme,ide --append swiotlb=force
# kernels: 6.12-clang
# tags: slow
# A tracepoint calls its only probe directly. With two it calls them through pointers, and then
# kCFI stops the kernel at one whose prototype is not the tracepoint's.
source tests/lib/cases.sh

TRACING=/sys/kernel/tracing
EVENTS=(block:* irq:* irq_vectors:* sched:* timer:* workqueue:* rcu:* libata:* scsi:* nvme:*
	swiotlb:* io_uring:* writeback:* raw_syscalls:*)
# Their arguments vary from kernel to kernel.
VARYING=(swiotlb_bounced balance_dirty_pages io_uring_complete)

load_dperf
check "the kernel has kCFI" zgrep -qx CONFIG_CFI_CLANG=y /proc/config.gz
mount_fresh ext4 /dev/lab/nvme "$T/mnt"
must mkdir $TRACING/instances/rare
write_to $TRACING/instances/rare/set_event "${VARYING[*]}"
write_to $TRACING/tracing_on 0
write_to $TRACING/set_event "${EVENTS[*]}"
write_to /proc/sys/vm/dirty_bytes $((256 << 10))

probe_case "dirty pages" trace --calls -d "$T/mnt" -- \
	dd if=/dev/zero of="$T/mnt/file" bs=64k count=64 conv=fsync status=none
expect "the writes are timed" '.syscalls[] | select(.syscall == "write").call.total.count | equals(64)' \
	"the bounces are counted" 'warns("swiotlb")'
must umount "$T/mnt"
probe_case io_uring trace --calls -d /dev/lab/nvme -- lab-reads -n 50 -d 2 /dev/lab/nvme
expect "its calls are timed" '[.syscalls[] | select(.syscall | test("io_uring")).call.total.count] | add
	| equals(50)'
for event in "${VARYING[@]}"; do
	check "the other tracer has seen $event" grep -qm1 " $event: " $TRACING/instances/rare/trace
done

reload_ide force=pio4
write_to $TRACING/set_event "${EVENTS[*]}"
direct_reads /dev/lab/ide 10
for method in trace sample; do
	probe_case "PIO, by $method" trace --functions=$method -d /dev/lab/ide -- "${READS[@]}"
	expect "every request is found" '.protocols.pio | equals(10)'
done
check_status "watch runs" 0 dperf-probe watch --interval 0.1 --count 2

# Under kCFI, as under IBT, the wrapper must call the routine at its start, and so meets its own
# hook a second time.
load_knowncost memory_backed=0 device_ns=100000 submit_after_ns=20000
write_to $TRACING/set_event ''
must probe_json "$T/check.json" check /dev/knowncost0
check_json "$T/check.json" "the wrapper is in use" \
	'.checks[] | select(.name == "hooks").message | test("ftrace wrapper")'
knowncost_reset
probe_case "second pass" trace -d knowncost0 -- lab-reads -n 200 /dev/knowncost0
check_equal "the routine runs once for each request" "$(knowncost_counter requests)" 200
expect "timed: and takes what the driver says" \
	".request.stages.submit.mean_ns | near($(knowncost_counter submit_ns) / 200; 2)"
finish_cases
