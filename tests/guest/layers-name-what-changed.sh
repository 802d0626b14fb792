# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme
# kernels: 6.12 6.1 latest
# tags: slow
# timeout: 900
source tests/lib/guest.sh

DISK=/dev/lab/nvme
LAYERS='.layers | map({(.name): .cpu_ns_per_transfer}) | add'

# measure NAME TARGET [FLAG]...
measure()
{
	must probe_json "$T/$1.json" sweep --layers --sizes 4k --pattern random --depth 16 --count 160 \
		--region 4M --label "$1" -o "$T/$1.dperf" "${@:3}" "$2"
	note "$1: $(jq -c "$LAYERS | map_values(round)" "$T/$1.json")"
}

# compare OLD NEW
compare()
{
	must probe_json "$T/compare.json" compare --cpu-only "$T/$1.dperf" "$T/$2.dperf"
	jq -r .conclusion "$T/compare.json" | note
}

load_dperf
load_knowncost
must modprobe bfq

for scheduler in bfq none; do
	queue_set $DISK scheduler $scheduler
	measure $scheduler $DISK
done
compare none bfq
check_json "$T/compare.json" \
	"timed: bfq is dearer" '.metrics[] | select(.metric == "cpu_ns_per_transfer").figures[1].verdict | equals("higher")' \
	"timed: that lies in its own layer" '.layer_conclusion | startswith("The layer that rose most is iosched:")'

measure old $DISK --functions
knowncost_set plant_in=blk_mq_submit_bio plant_ns=300
measure new $DISK --functions
knowncost_set plant_in=
check_json "$T/old.json" \
	"the tree has a root for each layer that has time" \
	'[.function_tree[] | select(.depth == 0).name] | equals(["syscall", "filesystem", "block", "driver", "completion", "wakeup"])' \
	"no event is lost" '.capture.lost_events | equals(0)' \
	"timed: its sum is that of the layers without the tracer" \
	"[.functions[].self_ns_per_request] | add | near($(jq "$LAYERS | add" "$T/none.json"); 15)"
compare old new
check_json "$T/compare.json" \
	"timed: a planted cost is given its layer" '.layer_conclusion | startswith("The layer that rose most is block:")' \
	"timed: and then its function" '.function_conclusion | test("most is blk_mq_submit_bio:")'

make_crypt crypt 16384 $DISK
measure crypt /dev/mapper/crypt --op read,write --overwrite
check_json "$T/crypt.json" "timed: encryption and decryption, both by workers, are the stack's" \
	".points[] | $LAYERS | to_entries | max_by(.value).key | equals(\"stack\")"
must dmsetup remove --noudevsync crypt
finish
