# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
source tests/lib/cases.sh

# The timer starts a little before the submit routine returns, and takes a little to fire.
trace_delay()
{
	direct_reads "$2" 50
	probe_case "$1" trace -d "$2" -- "${READS[@]}"
	expect "counts agree" counts_agree \
		"timed: the disk's time is the delay" "stage(\"device\").mean_ns | near($3; 2)" \
		"each has one interrupt" 'interrupts | equals(50)' \
		"with its time" 'stage("irq").min_ns, .driver.irq_ns_per_request | positive' \
		"little is unknown" is_attributed
}

load_dperf
load_null_blk irqmode=2 completion_nsec=500000
trace_delay null_blk /dev/nullb0 500000
load_scsi_debug ndelay=2000000
trace_delay scsi_debug "$DISK" 2000000
finish_cases
