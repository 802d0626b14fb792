# SPDX-License-Identifier: GPL-2.0-only
# Beside each capture lies what its release said of it. Neither is ever made anew.
source tests/lib/ktap.sh

corrections=tests/fixtures/corrections.json
version=$(sed -n 's/^#define FORMAT_VERSION[[:space:]]*//p' user/capture/format.h)
check "the current format has fixtures" test -e "tests/fixtures/format-$version/run.dperf"

for capture in tests/fixtures/format-*/*.dperf; do
	name=${capture#tests/fixtures/} old=$(<"${capture%.dperf}.json")
	check_status "$name opens" 0 dperf-probe report --json --by queue,irq "$capture"
	echo "$OUT" >"$T/now.json"
	check_json "$T/now.json" \
		"$name is whole" "($old) as \$old | (.capture | contains(\$old.capture)),
			(.request.total | {count, sum_ns} | equals(\$old.requests)),
			(.call.total | {count, sum_ns} | equals(\$old.calls))" \
		"$name has the same time in each stage" "($old).stage_sums as \$sums |
			(\$sums | paths(numbers)) as [\$kind, \$stage] |
			.[\$kind].stages[\$stage].sum_ns | equals(\$sums[\$kind][\$stage])" \
		"$name has every key that it had" "($old).keys - key_names | equals([])"
	[[ $old != *'"results"'* ]] ||
		check_equal "$name has the same queues, handlers and incidents" \
			"$(jq -c -L tests/lib -L tests/fixtures 'include "pins"; results' "$T/now.json")" \
			"$(jq -c --arg name "$name" '.results + input[$name]' - "$corrections" <<<"$old")"
done
finish
