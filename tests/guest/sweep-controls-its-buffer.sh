# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk virtio
# kernels: 6.12 6.1 latest debug
# PREEMPT_RT has no transparent huge pages to switch.
source tests/lib/guest.sh

SWEEP=(sweep --json --sizes "4k,128k" --count 15 /dev/lab/virtio)

load_dperf
for policy in always never; do
	write_to /sys/kernel/mm/transparent_hugepage/enabled $policy
	must dperf-probe "${SWEEP[@]}" -o "$T/scattered-$policy"
	must dperf-probe "${SWEEP[@]}" -o "$T/contiguous-$policy" --buffer contiguous
done >"$T/reports" 2>/dev/null
# PR_SET_THP_DISABLE: this one gets no huge page.
must perl -e 'syscall(157, 41, 1, 0, 0, 0); exec @ARGV' \
	dperf-probe "${SWEEP[@]}" --buffer contiguous >>"$T/reports" 2>/dev/null
must dperf-probe compare --json "$T"/{scattered,contiguous}-{always,never} >>"$T/reports" 2>/dev/null

jq -s . "$T/reports" >"$T/all"
jq -c '.[5].metrics[] | select(.metric == "driver_per_page_ns") | [.figures[].value]' "$T/all" | note
check_json "$T/all" \
	"the layout alone decides the segments" \
	'[.[:4][].points[1].segments_per_request] | equals([32, 1, 32, 1])' \
	"and so nothing is said of it" '[.[:4][].warnings[].code] | index("buffer_layout") == null' \
	"a layout that was not granted gets a warning" \
	'.[4] | (.points[1].segments_per_request <= 2) != any(.warnings[]; .code == "buffer_layout")' \
	"timed: it is the segments that cost" '
		.[5].metrics[] | select(.metric == "driver_per_page_ns") | [.figures[].value] |
		(.[1] / .[0] | near(1; 5)), .[2] < .[0] / 5' \
	"the comparison names the causes" \
	'[.[5].differences[].what] | equals(["buffer", "segments_per_request", "huge_pages"])'
finish
