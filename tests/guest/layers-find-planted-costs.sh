# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme
# kernels: 6.12 6.1 latest
# timeout: 600
source tests/lib/guest.sh

PLANTED=5000
# Each is called once for a read, and by its own layer alone.
PLANTS=(syscall:rw_verify_area filesystem:bio_iov_iter_get_pages block:blk_mq_submit_bio
	iosched:elv_rb_add driver:nvme_setup_cmd completion:bio_endio)

# measure NAME [FLAG]...
measure()
{
	must probe_json "$T/$1.json" sweep --layers --sizes 4k --pattern random --depth 16 --count 320 \
		--region 4M --label "$1" -o "$T/$1.dperf" "${@:2}" /dev/lab/nvme
}

layers_of()
{
	jq -c '.layers | map({(.name): (.cpu_ns_per_transfer | round)}) | add' "$T/$1.json"
}

load_dperf
load_knowncost plant_ns=$PLANTED
queue_set /dev/lab/nvme scheduler mq-deadline
measure plain
before=$(layers_of plain)
note "$before"
check_json "$T/plain.json" \
	"the layers add up to all CPU" \
	'.points[0] | .cpu_ns_per_transfer.measured as $all | [.layers[].cpu_ns_per_transfer] | add | near($all; 0.1)' \
	"the driver's layer is driver CPU" \
	'.points[0].driver_ns_per_transfer as $own | .layers[] | select(.name == "driver") | .cpu_ns_per_transfer | near($own; 1)' \
	"every layer has time, but for the stack that is not there" \
	'[.layers[] | select(.cpu_ns_per_transfer == 0).name] | equals(["stack"])'

for plant in "${PLANTS[@]}"; do
	layer=${plant%:*}
	knowncost_set "plant_in=${plant#*:}"
	measure "$layer"
	note "$layer: $(layers_of "$layer")"
	# The kprobe that plants the cost has one of its own.
	check_json "$T/$layer.json" "a cost in ${plant#*:} shows in $layer alone" \
		".layers[] | .name as \$name | .cpu_ns_per_transfer - ${before}[\$name] |
		 near(if \$name == \"$layer\" then $PLANTED else 0 end; 10; $PLANTED / 10)"
done

check_status "a sample cannot tell layers" 2 dperf-probe sweep --layers --functions=sample /dev/lab/nvme
must probe_json "$T/filtered.json" report --where op=read "$T/plain.dperf"
check_json "$T/filtered.json" "a filter leaves the layers unknown, and says so" \
	'[.layers, any(.warnings[]; .code == "no_layers")] | equals([null, true])'

must probe_json "$T/compare.json" compare --cpu-only "$T/plain.dperf" "$T/iosched.dperf"
check_json "$T/compare.json" "compare names the layer" \
	'.layer_conclusion | startswith("The layer that rose most is iosched:")'
finish
