# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

export LC_ALL=C.UTF-8 TERM=xterm
F=tests/fixtures
commands=("--help" "watch --help" "check $T" "fit $F/esser-1996.csv" "report $F/run.dperf"
	  "report --slowest 3 $F/run.dperf" "report $F/sweep-2000.dperf" "report -v $F/trace.dperf")

# shellcheck disable=SC2086
for command in "${commands[@]}"; do
	COLUMNS=64 dperf-probe $command >"$T/narrow" 2>/dev/null
	check "$command: fits 64 columns" test -s "$T/narrow" -a "$(wc -L <"$T/narrow")" -le 64
	LC_ALL=C dperf-probe $command >"$T/plain" 2>&1
	check_status "$command: is ASCII in the C locale" 1 grep -qP '[^\x00-\x7f]' "$T/plain"
done
check "long labels are shortened to fit" \
	test "$(COLUMNS=80 dperf-probe compare $F/sweep-{2,4}000.dperf | wc -L)" -le 80

# escapes [VARIABLE=VALUE]...: the lines with an escape sequence that a terminal would get.
escapes()
{
	env "$@" script -qc "dperf-probe report $F/run.dperf" /dev/null | grep -c $'\e'
}

check "a terminal gets bold headings" test "$(escapes -u NO_COLOR)" -gt 0
check_equal "but not with NO_COLOR" "$(escapes NO_COLOR=1)" 0
check_equal "nor a dumb one" "$(escapes -u NO_COLOR TERM=dumb)" 0

exec {closed}> >(:)
wait $!
for format in text json csv html perfetto blktrace; do
	dperf-probe report $F/run.dperf --format $format 1>&$closed 2>"$T/errors"
	check_equal "$format: a closed pipe ends it quietly" "$? $(<"$T/errors")" "1 "
done
run=(dperf-probe run /dev/shm --detail none --io buffered --scale 0.01 --repeat 1 --log "$T/log")
"${run[@]}" 1>&$closed 2>/dev/null
check "and the log still gets its entry" grep -q '^Score' "$T/log"
check_match "a run says where its log is" "$("${run[@]}" 2>&1 >/dev/null)" "the log $T/log"
finish
