# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme
# kernels: 6.12 6.1 latest
# tags: slow
# timeout: 900
source tests/lib/guest.sh

DISK=/dev/lab/nvme
READS=400
SWEEP=(--soak --sizes 4k --pattern random --depth "1,16" --api "psync,io_uring" --count 960
       --repeat 3 --region 4M)
SUM='[.layers[].cpu_ns_per_transfer] | add'

# sweep_agrees WHAT TARGET. The spinner's capture is made without the module.
sweep_agrees()
{
	local point name lost

	must probe_json "$T/spinner.json" sweep --detail none "${SWEEP[@]}" "$2"
	must probe_json "$T/layers.json" sweep --layers "${SWEEP[@]}" "$2"
	for point in 0 1 2; do
		name=$(jq -r ".points[$point].name" "$T/layers.json")
		lost=$(jq ".points[$point].cpu_ns_per_transfer.soaked | round" "$T/spinner.json")
		note "$1, $name: the spinner loses $lost ns; the layers have $(
			jq -c ".points[$point] | [($SUM), .layers[].cpu_ns_per_transfer | round]" "$T/layers.json")"
		check_json "$T/layers.json" "$1, $name" ".points[$point] | $SUM | near($lost; 10)"
	done
}

# trace_agrees WHAT FILE DEPTH. A short run stands for what starting the program costs.
trace_agrees()
{
	local reads=(lab-spin lab-reads -d "$3" "$2") short long lost

	must "${reads[@]}" -n 32 >/dev/null
	short=$("${reads[@]}" -n 32)
	long=$("${reads[@]}" -n $((32 + READS)))
	lost=$(((long - short) / READS))
	must probe_json "$T/trace.json" trace --layers -d $DISK -- "${reads[@]}" -n $((32 + READS))
	note "$1, trace at depth $3: the spinner loses $lost ns; the layers have $(jq "$SUM | round" "$T/trace.json")"
	check_json "$T/trace.json" "$1, trace at depth $3" "$SUM | near($lost; 10)"
}

load_dperf
queue_set $DISK scheduler none
sweep_agrees raw $DISK
trace_agrees raw $DISK 16

mount_fresh ext4 $DISK "$T/mnt"
sweep_agrees ext4 "$T/mnt"
must dd if=/dev/zero of="$T/mnt/file" bs=1M count=4 oflag=direct conv=fsync status=none
trace_agrees ext4 "$T/mnt/file" 1
must umount "$T/mnt"
finish
