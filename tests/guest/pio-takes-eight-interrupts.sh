# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk ide
# tags: every-kernel
source tests/lib/guest.sh

# transfer NAME DD ARGUMENT...: 40 times 64 KiB. Sets $counted from /proc/interrupts.
transfer()
{
	local before

	before=$(interrupts_of ata_piix)
	must probe_json "$T/$1.json" trace -d /dev/lab/ide -- /run/busybox dd bs=65536 count=40 "${@:2}"
	counted=$(($(interrupts_of ata_piix) - before))
}

# expect NAME PROTOCOL INTERRUPTS [NAME FILTER]...
expect()
{
	check_json "$T/$1.json" \
		"$1: $3 interrupts per request" ".driver.interrupts_per_request | near($3; 0; 1e-9)" \
		"$1: /proc/interrupts agrees" \
		".driver.interrupts_per_request * .capture.requests | near($counted; 0; 1e-6)" \
		"$1: every command is $2" ".protocols.$2 | equals(40)" \
		"${@:4}"
}

# An emulated disk can be done before the submit routine returns, so there may be no device time.
seen=("both ends of the remainder were seen"
      '.request | .stages.unattributed.p50_ns / .total.p50_ns | between(0; 0.05)')

load_dperf
transfer "DMA read" if=/dev/lab/ide of=/dev/null iflag=direct
expect "DMA read" dma 1 "${seen[@]}" "DMA read: the CPU copies nothing" \
	'.driver.copy_ns_per_request // 0 | equals(0)'

reload_ide force=pio4
transfer "PIO read" if=/dev/lab/ide of=/dev/null iflag=direct
expect "PIO read" pio 8 "${seen[@]}" "PIO read: timed: most of the handlers' time is copying" \
	'.driver | .copy_ns_per_request / .irq_ns_per_request | between(0.5; 1)'
transfer "PIO write" if=/dev/zero of=/dev/lab/ide oflag=direct
expect "PIO write" pio 8 "PIO write: a worker copies the first block" \
	'.request.stages.worker.p50_ns > 0'
finish
