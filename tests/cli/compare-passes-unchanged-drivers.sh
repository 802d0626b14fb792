# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
# Twelve equal sweeps of each of three real drivers: in three boots, with huge pages on and off and
# memory whole and fragmented, while the host is kept busy. $KERNELS chooses among the two.
source tests/lib/ktap.sh

# Sets $pairs and $alarms, and leaves the comparison of each capture with all others in $T/all.
compare_each_with_each()
{
	local first second

	pairs=0 alarms=0
	for first; do
		for second; do
			[[ $first != "$second" ]] || continue
			((++pairs))
			dperf-probe compare --json --fail-above 3 "$first" "$second" 2>/dev/null ||
				((++alarms))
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
	timeout 1500 sha256sum /dev/zero &
	hog=$!
	for boot in 1 2 3; do
		check_status "$kernel: boot $boot" 0 scripts/lab --kernel "$kernel" --cold \
			--clock icount --insmod --disk nvme,virtio,ahci --results "$results" -- \
			bash -eu tests/ab/unchanged-sweeps.sh $boot
		[[ ! $OUT ]] || note "$OUT"
	done
	kill $hog

	for sweeps in {nvme,virtio,ahci}-{4k,sizes}; do
		compare_each_with_each "$results/$sweeps"-*.dperf
		note "$kernel $sweeps: $alarms false alarms in $pairs pairs"
		check "$kernel $sweeps: 39 in 40 pairs pass" \
			test $pairs = 132 -a $((alarms * 40)) -le $pairs
		check_near "$kernel $sweeps: driver CPU is within the 3% that is never called clear" \
			"$(widest driver_own_ns_per_request)" 0 0 300
		[[ $sweeps == *4k ]] || check_near "$kernel $sweeps: the cost per page is within 5%" \
			"$(widest driver_per_page_ns)" 0 0 500
	done
done
finish
