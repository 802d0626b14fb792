# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
# Twelve equal sweeps of each of three real drivers: in three boots, with huge pages on and off and
# memory whole and fragmented. $KERNELS chooses among the two.
source tests/lib/ktap.sh

# The limits of scripts/ab.
read -ra LIMITS < <(scripts/ab --help | grep 'submit-calls=')
LIMITS=("${LIMITS[@]/#/--fail-above=}")

# Sets $pairs and $alarms, and leaves the comparison of each capture with all others in $T/all.
compare_each_with_each()
{
	local first second

	pairs=0 alarms=0
	for first; do
		for second; do
			[[ $first != "$second" ]] || continue
			((++pairs))
			dperf-probe compare --json "${LIMITS[@]}" "$first" "$second" 2>"$T/remarks" ||
				{ ((++alarms)) && grep regression: "$T/remarks" >>"$T/alarms"; }
		done
	done >"$T/all"
}

# widest METRIC: by how many hundredths of a percent the dearest lies above the cheapest.
widest()
{
	jq -s --arg metric "$1" '[.[].metrics[] | select(.metric == $metric) | .figures[0].value] |
		(max / min - 1) * 10000 | ceil' "$T/all"
}

for kernel in ${KERNELS:-6.12 6.1}; do
	results=build/results/unchanged-$kernel
	for boot in 1 2 3; do
		# On one of the host's CPUs, as scripts/ab runs it.
		check_status "$kernel: boot $boot" 0 taskset -c "$(($(ps -o psr= $$)))" \
			scripts/lab --kernel "$kernel" --cold --timeout 1800 \
			--clock icount --insmod --disk nvme,virtio,ahci --results "$results" -- \
			bash -eu tests/ab/unchanged-sweeps.sh $boot
	done

	for disk in nvme virtio ahci; do
		: >"$T/alarms"
		compare_each_with_each "$results/$disk"-?-*.dperf
		note "$kernel $disk: $alarms false alarms in $pairs pairs"
		[[ ! -s $T/alarms ]] || note "$(<"$T/alarms")"
		check "$kernel $disk: 39 in 40 pairs pass" test $pairs = 132 -a $((alarms * 40)) -le $pairs
		for metric in driver_own_ns_per_request cpu_ns_per_transfer; do
			check_near "$kernel $disk: $metric is within the 3% that is never called clear" \
				"$(widest $metric)" 0 0 300
		done
	done
done
finish
