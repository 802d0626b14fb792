# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk ide
source tests/lib/cases.sh

load_dperf
load_null_blk irqmode=0
direct_reads /dev/nullb0 50
probe_case null_blk trace -d nullb0 -- "${READS[@]}"
expect "counts agree" counts_agree \
	"the time is in submit" 'stage("submit").min_ns | positive' \
	"none is the disk's, or unknown" 'stage("device", "unattributed").max_ns | equals(0)' \
	"there is no interrupt" 'interrupts | equals(0)'

# The interrupt of a read comes before or after the routine returns, as the host's timing has it.
direct_reads /dev/lab/ide 50
before=$(interrupts_of ata_piix)
probe_case IDE trace -d /dev/lab/ide -- "${READS[@]}"
expect "counts agree" counts_agree \
	"interrupts agree" "interrupts | equals($(($(interrupts_of ata_piix) - before)))" \
	"submit and irq are found" 'stage("submit", "irq").min_ns | positive' \
	"little is unknown" is_attributed

# QEMU answers CHECK POWER MODE as it is written, so that interrupt always comes inside the routine.
probe_case "IDE at once" trace -d /dev/lab/ide -- /run/busybox sh -ec 'for _ in 1 2 3; do
	sg_raw /dev/lab/ide 85 06 00 00 00 00 00 00 00 00 00 00 00 00 e5 00 2>/dev/null; done'
expect "each has its interrupt" '[.requests, interrupts] | equals([3, 3])' \
	"submit and irq are found" 'stage("submit", "irq").min_ns | positive' \
	"timed: the disk has only the interrupt's delivery" 'stage("device").max_ns | between(1; 1000)' \
	"none is unknown" 'stage("unattributed").p50_ns | equals(0)'
finish_cases
