# SPDX-License-Identifier: GPL-2.0-only
# The two sweeps are of the test driver, with 2 and with 4 µs per page in its submit routine.
source tests/lib/ktap.sh

OLD=tests/fixtures/sweep-2000.dperf NEW=tests/fixtures/sweep-4000.dperf

for metric in '' driver= cpu= submit= per-page=; do
	check_status "--fail-above ${metric}10 fails" 4 dperf-probe compare $OLD $NEW --fail-above "${metric}10"
done
check_match "and names the metric" "$ERR" 'regression: cost per page of'
check_status "what has not changed passes" 0 \
	dperf-probe compare $OLD $NEW --fail-above irq=1 --fail-above interrupts=0
check_status "one limit among several fails" 4 \
	dperf-probe compare $OLD $NEW --fail-above per-page=50 --fail-above 80
check_equal "and it alone is named" "$(grep -c regression: <<<"$ERR")" 1
for limit in bytes=3 irq= =3 irq=-1 3%; do
	check_status "--fail-above $limit is refused" 2 dperf-probe compare $OLD $NEW --fail-above $limit
done
for metric in per-page cpu; do
	check_status "a trace has no $metric to judge" 1 \
		dperf-probe compare tests/fixtures/trace.dperf{,} --fail-above $metric=3
done
check_status "a bare limit judges what it has" 0 \
	dperf-probe compare tests/fixtures/trace.dperf{,} --fail-above 3
check_match "and the conclusion says what it lacks" "$OUT" 'A.trace.does.not.measure.all.CPU'

dperf-probe compare --pool --json $OLD $NEW $OLD $NEW $OLD >"$T/pool"
check_json "$T/pool" \
	"a label is a side" '[.captures[].files | length] | equals([3, 2])' \
	"whose captures are its batches" '[.metrics[0].figures[].batches] | equals([3, 2])' \
	"the intervals say so" '.intervals_from | equals("captures")' \
	"the parts add up to driver CPU" '
		([.metrics[] | select(.part) | .figures[1].value] | add) as $sum |
		.metrics[] | select(.metric == "driver_own_ns_per_request") | .figures[1].value |
		near($sum; 0.01)'
dperf-probe compare --json tests/fixtures/format-1/sweep.dperf $NEW >"$T/formats"
check_json "$T/formats" "what an old capture lacks is not compared" \
	'(.not_compared | index("iommu") != null), (.differences | all(.what != "iommu"))'
check_status "a side of one capture" 0 dperf-probe compare --pool $OLD $OLD $NEW
check_match "is not passed off as pooled" "$ERR$OUT" 'only one capture has this label.*cannot cover'
check_status "one label is nothing to compare" 2 dperf-probe compare --pool $OLD $OLD
must dperf-probe run "$T" --detail none --io buffered --scale 0.01 --repeat 3 --no-log \
	-o "$T/bare" >/dev/null 2>&1
check_status "--pool needs labels" 2 dperf-probe compare --pool "$T/bare" "$T/bare"
check_match "and names the file" "$ERR" "$T/bare has none"

check_status "--cpu-only" 0 dperf-probe compare --cpu-only $OLD $NEW
check_equal "leaves the disk's time out" "$(grep 'device\|throughput\|time per' <<<"$OUT")" ""

check_status "--format brief" 0 dperf-probe compare --format brief $OLD $NEW
check_match "gives the change" "$OUT" 'cost per page +2\.0. us -> +4\.0. us (2\.0.|1\.9.)x'
check_match "and all CPU, with its worst point" "$OUT" 'all CPU per transfer[^%]*%[^a-z]*to[^a-z]*at [0-9]+ KiB'
check "within 72 columns" test "$(wc -L <<<"$OUT")" -le 72
check_equal "in printable ASCII" "$(LC_ALL=C tr -d '[:print:]\n' <<<"$OUT")" ""
finish
