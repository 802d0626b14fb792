# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme,virtio,ahci
# kernels: 6.12 6.1 latest
# tags: slow
# timeout: 600
source tests/lib/guest.sh

DISKS=(nvme:nvme_queue_rq virtio:virtio_queue_rq ahci:scsi_queue_rq)

# capture NAME TYPE DEPTH [OPTION]: prints driver CPU. The first call of each function costs more
# to trace, which so many requests make negligible.
capture()
{
	must probe_json "$T/$1.json" trace -d "/dev/lab/$2" "${@:4}" -- \
		lab-reads -n 1000 -d "$3" "/dev/lab/$2" >&2
	jq .driver.own_ns_per_request "$T/$1.json"
}

load_dperf
for each in "${DISKS[@]}"; do
	type=${each%:*}
	for depth in 16 4 2 1; do
		own=$(capture plain "$type" $depth)
		note "$type, depth $depth: $own ns, and $(capture traced "$type" $depth --functions=trace) traced"
		check_json "$T/traced.json" \
			"timed: $type, depth $depth: self times add up to the driver CPU of a plain capture" \
			"[.functions[].self_ns_per_request] | add | near($own; 10)"
	done
	check_json "$T/traced.json" \
		"$type: the tree starts at the submit routine" \
		".function_tree[1] | [.name, (.calls_per_request | round)] | equals([\"${each#*:}\", 1])" \
		"$type: calls are followed out of the module" \
		'any(.functions[]; .name == "blk_mq_start_request" and .module == null)'

	load_knowncost memory_backed=0 stranger_every_ns=47000 stranger_ns=4000
	note "$type: $(capture beside "$type" 1) ns beside a foreign interrupt"
	unload knowncost
	check_json "$T/beside.json" "timed: $type: a foreign interrupt does not move driver CPU" \
		".driver.own_ns_per_request | near($own; 2)"
done

# Its timer is announced by the first function that it calls, and one submit routine calls another.
load_null_blk irqmode=2 completion_nsec=200000
must ln -s /dev/nullb0 /dev/lab/null
own=$(capture plain null 1)
note "null_blk: $own ns, and $(capture traced null 1 --functions=trace) traced"
check_json "$T/traced.json" \
	"null_blk: its timer is followed" \
	'.functions[] | select(.name == "null_cmd_timer_expired").calls_per_request | near(1; 1)' \
	"timed: null_blk: driver CPU is that of a plain capture" \
	".driver.own_ns_per_request | near($own; 15)" \
	"timed: null_blk: and so is the time after completion" \
	".driver.after_completion_ns_per_request |
	 near($(jq .driver.after_completion_ns_per_request "$T/plain.json"); 5)"
finish
