# SPDX-License-Identifier: GPL-2.0-only
# The captures are of four synchronous writes to a file with a hostile name, and of a driver that
# spends 50,000 instructions in one function.
source tests/lib/ktap.sh

CALLS=tests/fixtures/format-2/calls.dperf FUNCTIONS=tests/fixtures/format-2/trace-functions.dperf

check_status "calls are grouped by file" 0 dperf-probe report --json --by file,cause $CALLS
echo "$OUT" >"$T/calls.json"
check_json "$T/calls.json" \
	"the file has its bytes" '.groups[] | select(.key.file | test("<script>")).request_bytes | equals(16384)' \
	"the journal's requests are the writer's" \
	'.groups[] | select(.key.file == "(journal)").key.cause.comm | equals("dd")' \
	"each write needs two flushes" '.syscalls[] | [.syscall, .call.flushes_per_call] | equals(["write", 2])'
for format in text csv; do
	check_status "$format has the file" 0 dperf-probe report --format $format --by file $CALLS
	check_match "$format escapes its name" "$OUT" 'onclick=x>\\x1b\[2J\\x0a\\xff'
done
check_equal "the page has no markup from it" \
	"$(dperf-probe report --format html --by file $CALLS | grep -c '<b onclick')" 0
check_equal "Perfetto has the calls" "$(dperf-probe report --format perfetto $CALLS |
	jq -c '[.traceEvents[] | select(.cat == "call").name]')" '["write","write","write","write"]'

check_status "stacks are folded" 0 dperf-probe report --format folded $FUNCTIONS
check_near "with the planted cost" "$(sed -n 's/^submit;kc_queue_rq;kc_counted_submit //p' <<<"$OUT")" 50000 1
check_status "but not without functions" 2 dperf-probe report --format folded $CALLS
check_match "which names the flag" "$ERR" --functions
finish
