# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk usb:latency=2000000,usb:shared,uas:latency=2000000,uas:shared
# All devices on an xHCI controller share its one handler. One disk is traced alone, and then while
# another on its controller is busy.
source tests/lib/cases.sh

REQUESTS=40

load_dperf
note_empty_interrupts
for type in usb uas; do
	before=$(useful_interrupts_of xhci)
	probe_case "$type alone" trace -d /dev/lab/$type -- lab-reads -n $REQUESTS /dev/lab/$type
	alone=$(($(useful_interrupts_of xhci) - before))
	# The handler is not known as the disk's until the driver has once had to wait for it.
	expect "counts agree" counts_agree \
		"it has at most the controller's interrupts" "interrupts | between(1; $alone)" \
		"timed: and nearly all of them" "interrupts | between($alone * 0.8; $alone)" \
		"timed: little is unattributed" is_attributed

	keep_busy /dev/lab/$type-2
	before=$(interrupts_of xhci)
	probe_case "$type with a neighbour" trace -d /dev/lab/$type -- \
		lab-reads -n $REQUESTS /dev/lab/$type
	check "$type: the neighbour has had more interrupts" \
		test $(($(interrupts_of xhci) - before)) -gt $((2 * alone))
	stop_busy
	# A request needs at most three transfers: command, data and status. Whose an interrupt
	# was is told from when it came.
	expect "counts agree" counts_agree \
		"timed: only its own interrupts count" \
		"interrupts | between($REQUESTS / 2; 3 * $REQUESTS)" \
		"timed: little is unattributed" is_attributed
done
finish_cases
