# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

RUN=tests/fixtures/run.dperf
TRACE=tests/fixtures/trace.dperf

report()
{
	must dperf-probe report "$@" 2>/dev/null
}

requests=$(report $RUN --json | jq .request.total.count)

report $RUN --format csv >"$T/csv"
check_equal "csv: a row for each request, whose stages add up" "$(awk -F, 'NR > 1 {
	for (i = 12; i <= 20; i++) $11 -= $i
	whole += !$11 } END { print whole }' "$T/csv")" "$requests"
check_equal "csv: --op" "$(report $TRACE --format csv --op write | cut -d, -f4 | uniq -c | xargs)" \
	"1 op 20 write"
start=$(sed -n 9p "$T/csv" | cut -d, -f2)
check_equal "csv: its times suit --from and --to" \
	"$(report $RUN --format csv --from "${start}ns" --to $((start + 1))ns | tail -n +2)" \
	"$(sed -n 9p "$T/csv")"

report $RUN --format blktrace >"$T/stream"
must blkparse -q -i - -f '%a %T.%9t\n' <"$T/stream" >"$T/events"
check_equal "blkparse: four events each" "$(grep -c '^[QGDC] ' "$T/events")" $((4 * requests))
check_equal "btt: as many requests" "$(cd "$T" && btt -i stream | awk '$1 == "Q2C" { print $5; exit }')" \
	"$requests"
check "iowatcher draws it" eval "(cd $T && iowatcher -t stream -o chart.svg >/dev/null) &&
	grep -q 'Latency' $T/chart.svg && grep -q '<rect' $T/chart.svg"

report $RUN --format perfetto >"$T/perfetto"
slices='[.traceEvents[] | select(.ph == "X") | .from = (.ts * 1000 | round) |
	 .to = .from + (.dur * 1000 | round)]'
check_json "$T/perfetto" \
	"perfetto: a slice for each request" \
	"$slices | map(select(.cat == \"request\")) | length | equals($requests)" \
	"the slices of a row nest" "$slices | group_by(.tid)[] | . as \$row | .[] as \$a |
		all(\$row[]; .from <= \$a.from or .from >= \$a.to or .to <= \$a.to)" \
	"every row has a name" '[.traceEvents[] | select(.name == "thread_name").tid] as $named |
		[.traceEvents[] | select(.ph == "X").tid] - $named | equals([])' \
	"arrows lead from call to request to interrupt to wake-up" "$slices as \$slices |
		[.traceEvents[] | select(.cat == \"flow\")] | group_by(.id) |
		map(map((.ts * 1000 | round) as \$at | .tid as \$row | \$slices |
			map(select(.tid == \$row and .cat != \"stage\" and .from <= \$at)) |
			max_by(.from) | select(.to >= \$at).cat) | join(\">\")) |
		map(select(. != \"interrupt>interrupt\")) | group_by(.) | map([.[0], length]) |
		(map(.[0]) | equals([\"call>request\", \"interrupt>wakeup\", \"request>interrupt\"]))
		and all(.[1] >= $requests)"

for format in text json csv html perfetto "text --slowest 50" "json --slowest 50"; do
	# shellcheck disable=SC2086
	LC_ALL=C.UTF-8 report $TRACE --verbose --format $format >"$T/out"
	check "$format: hostile names are in it, as valid UTF-8 without controls" eval \
		"grep -q '=,' $T/out && iconv -f UTF-8 -t UTF-8 $T/out >/dev/null &&
		 ! grep -qP '[\x00-\x08\x0b-\x1f\x7f]' $T/out"
done
check_match "csv: a name is one field, and no formula" "$(report $TRACE --format csv --op read)" \
	",\"'=,\"\"<b>\\\\x1b\[2J\\\\x0a\\\\xff\",.*,\"'=1,\"\"</script>"
check_equal "blktrace: a name is plain ASCII" "$(report $TRACE --format blktrace --op read |
	blkparse -q -i - -f '%C\n' | grep -v '^Input' | sort -u)" '=,"<b>?[2J??'
report $TRACE --slowest 1 --op read --json >"$T/slowest"
check_json "$T/slowest" "slowest: a name survives in JSON" \
	'.slowest[].comm | equals("=,\"<b>\u001b[2J\n\ufffd")'

check_status "--slowest has no CSV" 2 dperf-probe report $RUN --slowest 1 --format csv
for format in csv blktrace perfetto html; do
	check_status "$format: a full disk is an error" 1 \
		eval "dperf-probe report $RUN --format $format >/dev/full"
done
finish
