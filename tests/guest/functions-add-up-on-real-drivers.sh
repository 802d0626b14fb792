# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme,virtio,ahci
# kernels: 6.12 6.1 latest debug
# tags: slow
# timeout: 600
source tests/lib/guest.sh

DISKS=(nvme:nvme_queue_rq virtio:virtio_queue_rq ahci:scsi_queue_rq)

load_dperf
paths=("${DISKS[@]%:*}")
paths=("${paths[@]/#//dev/lab/}")
reads=("${paths[@]/#/--disk=}" -- sh -c "for disk in ${paths[*]}; do lab-reads -n 200 \$disk; done")
must probe_json "$T/plain.json" trace -o "$T/plain.dperf" "${reads[@]}"
must probe_json "$T/traced.json" trace -o "$T/traced.dperf" --functions=trace "${reads[@]}"

for each in "${DISKS[@]}"; do
	type=${each%:*}
	for kind in plain traced; do
		must probe_json "$T/$kind.json" report --disk "$(disk_name "/dev/lab/$type")" "$T/$kind.dperf"
	done
	own=$(jq .driver.own_ns_per_request "$T/plain.json")
	note "$type: $own ns without the tracer, $(jq .driver.own_ns_per_request "$T/traced.json") with it"
	check_json "$T/traced.json" \
		"timed: $type: self times add up to the driver CPU of a plain capture" \
		"[.functions[].self_ns_per_request] | add | near($own; 15)" \
		"$type: the tree starts at the submit routine" \
		".function_tree[1] | [.name, (.calls_per_request | round)] | equals([\"${each#*:}\", 1])" \
		"$type: calls are followed out of the module" \
		'any(.functions[]; .name == "blk_mq_start_request" and .module == null)'
done
finish
