# SPDX-License-Identifier: GPL-2.0-only
# A capture of the present format gives exactly the pinned results. An older one keeps its counts and
# totals. Its driver's and disk's sums may move by 5%, as the rules have changed since its release.
source tests/lib/ktap.sh

version=$(sed -n 's/^#define FORMAT_VERSION[[:space:]]*//p' user/capture/format.h)
check "the current format has fixtures" test -e "tests/fixtures/format-$version/run.dperf"

for capture in tests/fixtures/format-*/*.dperf; do
	name=${capture#tests/fixtures/} old=$(<"${capture%.dperf}.json")
	[[ $name == "format-$version/"* ]] && percent=0 || percent=5
	check_status "$name opens" 0 dperf-probe report --json --by queue,irq "$capture"
	echo "$OUT" >"$T/now.json"
	JQ_MODULE=pins check_json "$T/now.json" \
		"$name is whole" "($old) as \$old | (.capture | contains(\$old.capture)),
			(.request.total | {count, sum_ns} | equals(\$old.requests)),
			(.call.total | {count, sum_ns} | equals(\$old.calls))" \
		"$name has the same split" "pins | is_split_as($old; $percent)" \
		"$name has the same queues, handlers and incidents" "pins | has_results_of($old; $percent)" \
		"$name has every key that it had" "($old).keys - key_names | equals([])"
done
finish
