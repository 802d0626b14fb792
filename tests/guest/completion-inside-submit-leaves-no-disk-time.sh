# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk ide
source tests/lib/cases.sh

load_dperf
load_null_blk irqmode=0
direct_reads /dev/nullb0 50
probe_case null_blk trace -d nullb0 -- "${READS[@]}"
expect "counts agree" counts_agree \
	"stages add up" '.request | stages_add_up' \
	"the time is in submit" 'stage("submit").min_ns | positive' \
	"none is the disk's, or unknown" 'stage("device", "unattributed").max_ns | equals(0)' \
	"there is no interrupt" 'interrupts | equals(0)'

# An emulated disk needs no instructions, so its interrupt can come before the routine returns.
direct_reads /dev/lab/ide 50
before=$(interrupts_of ata_piix)
probe_case IDE trace -d /dev/lab/ide -- "${READS[@]}"
expect "counts agree" counts_agree \
	"interrupts agree" "interrupts | equals($(($(interrupts_of ata_piix) - before)))" \
	"stages add up" '.request | stages_add_up' \
	"submit and irq are found" 'stage("submit", "irq").min_ns | positive' \
	"timed: the disk's time is near zero" 'stage("device").min_ns | between(0; 5000)' \
	"nothing is unknown" 'stage("unattributed").max_ns | equals(0)'
finish_cases
