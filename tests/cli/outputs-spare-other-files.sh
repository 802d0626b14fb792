# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

RUN=(dperf-probe run --detail none --io buffered --scale 0.01 --repeat 1)
FIXTURES=$PWD/tests/fixtures

# refused NAME REASON ARGUMENT...: with nothing measured, and so nothing reported.
refused()
{
	check_status "$1 is refused" 1 "${@:3}"
	check_match "$1: with the cause and the cure" "$OUT|$ERR" "^\|.*$2.*Choose another name"
}

cd "$T" || exit
must mkdir target
printf 'SQLite format 3\0rows' | tee shop.db >copy
refused "-o on a database" "not a dperf capture" "${RUN[@]}" --no-log -o shop.db target
refused "--log on it" "not a dperf log" "${RUN[@]}" --log shop.db target
refused "--prometheus on it" "not a file of dperf's metrics" \
	dperf-probe watch --count 1 --prometheus shop.db
check "it is unchanged" cmp shop.db copy
must cp copy dperf.log
refused "a foreign file with the default log's name" "not a dperf log" "${RUN[@]}" target
must rm dperf.log

must install -m 640 "$FIXTURES/format-1/run.dperf" old.dperf
refused "--log on a capture" "not a dperf log" "${RUN[@]}" --log old.dperf target
check_status "a released capture is replaced" 0 "${RUN[@]}" --label new -o old.dperf target
check_equal "by the new one, with its mode" \
	"$(dperf-probe report --json old.dperf 2>/dev/null | jq -r .label) $(stat -c %a old.dperf)" \
	"new 640"
refused "-o on a log" "not a dperf capture" "${RUN[@]}" --no-log -o dperf.log target
# shellcheck disable=SC2016
refused "-o on the report's own file" "redirected" \
	bash -c '"$@" -o report target >report' - "${RUN[@]}"

for by in process op; do
	check_equal "--by $by prints its table once" \
		"$(dperf-probe report --by $by "$FIXTURES/trace.dperf" 2>/dev/null |
		   grep -c "^By $by")" 1
done
finish
