# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

SWEEP=(--sizes 4k --pattern random --repeat 3)

load_dperf
load_knowncost depth=4 device_ns=500000
must probe_json "$T/disk.json" sweep "${SWEEP[@]}" --depth 1,2,4,8,16 --count 300 /dev/knowncost0
check_json "$T/disk.json" \
	"timed: a disk with four slots stops growing at depth 4" \
	'.points[.curves[0].knee] | (.depth | equals(4)), (.transfers_per_s | near(8000; 10))' \
	"timed: and is the limit" '.curves[0].limit | equals("disk")'
check_status "a disk without poll queues is refused" 3 dperf-probe sweep --api poll /dev/knowncost0
check_match "with the cure" "$ERR" 'knowncost0 has none.*poll_queues'

read -ra before </sys/block/knowncost0/stat
must probe_json "$T/mixed.json" sweep "${SWEEP[@]}" --op mixed --depth 1,4 --count 120 \
	--overwrite /dev/knowncost0
read -ra after </sys/block/knowncost0/stat
check_near "mixed: the kernel counts half of 240 transfers, 22 that warm up and the trials' as writes" \
	$(((after[6] - before[6]) / 8)) $((131 + $(jq .capture.trial_requests "$T/mixed.json") / 2)) 0 1
check_json "$T/mixed.json" "and so does dperf" \
	'([.ops[] | [.op, .requests]] | equals([["read", 120], ["write", 120]])),
	 (.points[].op | equals("mixed"))'

load_null_blk poll_queues=1
APIS=("${SWEEP[@]}" --api "psync,io_uring,poll" --depth "1,16" --count 3000 /dev/nullb0)
must probe_json "$T/traced.json" sweep "${APIS[@]}"
must probe_json "$T/bare.json" sweep "${APIS[@]}" --detail none
jq -s '{traced: .[0], bare: .[1]}' "$T"/{traced,bare}.json >"$T/both.json"
note "$(jq -r '.traced.points as $traced | .bare.points | to_entries[] |
	"\(.value.name): \($traced[.key].iops_per_core | round) IOPS per core, \(
	 .value.transfers_per_s | round) untraced"' "$T/both.json")"
# shellcheck disable=SC2016
check_json "$T/both.json" \
	"psync has depth 1 alone" '[.traced.points[] | [.api, .depth]] |
		equals([["psync", 1], ["io_uring", 1], ["io_uring", 16], ["poll", 1], ["poll", 16]])' \
	"only poll polls" '[.traced.points[].polled] | equals([0, 0, 0, 3000, 3000])' \
	"timed: IOPS per core predicts io_uring's untraced rate" '(1, 2) as $at |
		.bare.points[$at].transfers_per_s as $rate |
		.traced.points[$at].iops_per_core | near($rate; 5)' \
	"timed: and that of another program's preads" \
	".traced.points[0].iops_per_core | near(1e9 / $(lab-reads -t -n 3000 /dev/nullb0); 5)"
must probe_json "$T/threads.json" sweep "${SWEEP[@]}" --threads 1,2 --count 3000 /dev/nullb0
check_json "$T/threads.json" "timed: on one CPU, that is the limit from the first thread on" \
	'.curves[0] | [.over, .knee, .limit] | equals(["threads", 0, "cpu"])'
finish
