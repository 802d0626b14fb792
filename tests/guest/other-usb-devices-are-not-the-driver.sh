# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk usb:latency=2000000,usb:shared,uas:latency=2000000,uas:shared
# All devices on an xHCI controller share its one handler. One disk is traced alone, and then while
# another on its controller is busy.
source tests/lib/cases.sh

REQUESTS=40

load_dperf
for type in usb uas; do
	before=$(interrupts_of xhci)
	probe_case "$type alone" trace -d /dev/lab/$type -- lab-reads -n $REQUESTS /dev/lab/$type
	alone=$(($(interrupts_of xhci) - before))
	expect "counts agree" counts_agree \
		"it has at most the controller's interrupts" "interrupts | between($REQUESTS; $alone)" \
		"little is unattributed" 'share("unattributed") | between(0; 0.05)'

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
		"little is unattributed" 'share("unattributed") | between(0; 0.05)'
done
finish_cases
