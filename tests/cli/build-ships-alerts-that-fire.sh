# SPDX-License-Identifier: GPL-2.0-only
# make: build/promtool/promtool
# The example alert rules, on a healthy disk and a sick one. There is a sample each minute.
source tests/lib/ktap.sh

RULES=$PWD/scripts/dperf-alerts.yml

# series NAME LABELS STEP: a counter that grows by STEP a minute.
series()
{
	echo "  - {series: 'dperf_$1{$2}', values: '0+$3x30'}"
}

# disk NAME REQUESTS_UNDER_50_MS QUEUE_SECONDS DRIVER_SECONDS FAULTS
disk()
{
	local of="device=\"$1\",op=\"read\""

	series raw_disk_duration_seconds_bucket "$of,le=\"0.05\"" "$2"
	series raw_disk_duration_seconds_bucket "$of,le=\"1\"" 1000
	series raw_disk_duration_seconds_bucket "$of,le=\"+Inf\"" 1000
	series stage_seconds_total "$of,stage=\"device\"" 50
	series stage_seconds_total "$of,stage=\"queue\"" "$3"
	series driver_cpu_seconds_total "$of" "$4"
	series requests_total "$of" 20000
	series stamped_requests_total "$of" 1000
	series errors_total "$of" "$5"
	series incidents_total "device=\"$1\",kind=\"timeout\"" "$5"
	series oldest_request_age_seconds "device=\"$1\"" "$5"
}

# fires MATCHER COUNT: that many alerts, after 25 minutes.
fires()
{
	echo "  - {expr: 'count(ALERTS{alertstate=\"firing\",$1}) or vector(0)', eval_time: 25m,"
	echo "     exp_samples: [{labels: '{}', value: $2}]}"
}

{
	printf 'rule_files: ["%s"]\ntests:\n- interval: 1m\n  input_series:\n' "$RULES"
	disk healthy 1000 1 1 0
	disk sick 900 60 2 1
	series disk_left_out 'device="dead"' 1
	series lost_events_total "" 5
	echo "  - {series: 'node_textfile_mtime_seconds{file=\"/x/dperf.prom\"}', values: '0+0x30'}"
	echo "  promql_expr_test:"
	fires 'device="healthy"' 0
	fires 'device!="healthy"' "$(grep -c -e '- alert:' "$RULES")"

	# One read fails, on a disk that has been there all along, and on one that has just come.
	printf -- '- interval: 1m\n  input_series:\n'
	echo "  - {series: 'dperf_errors_total{device=\"old\",op=\"read\"}', values: '0x22 1x8'}"
	echo "  - {series: 'dperf_errors_total{device=\"new\",op=\"read\"}', values: '_x23 1x8'}"
	echo "  - {series: 'dperf_errors_total{device=\"mended\",op=\"read\"}', values: '0x5 1x25'}"
	echo "  promql_expr_test:"
	fires 'alertname="DperfRequestsFail",device=~"old|new"' 2
	fires 'device="mended"' 0
} >"$T/test.yml"

check_status "promtool accepts the rules" 0 build/promtool/promtool check rules "$RULES"
check_status "each fires for its fault, and none for a healthy disk" 0 \
	build/promtool/promtool test rules "$T/test.yml" || note "$OUT"
finish
