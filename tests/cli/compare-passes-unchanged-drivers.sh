# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
# Twelve equal sweeps of each of three real drivers: in three boots, with huge pages on and off and
# memory whole and fragmented. Three are pooled against three, as scripts/ab does it. One alone would
# not do: NVMe's handler differs by 6% between captures. KERNELS=6.1 runs it on that kernel.
source tests/lib/ktap.sh

# The limits of scripts/ab.
read -ra LIMITS < <(scripts/ab --help | grep 'submit-calls=')
LIMITS=("${LIMITS[@]/#/--fail-above=}")

# Prints every three of its six arguments, on a line.
threes()
{
	local a b c

	for ((a = 1; a <= $#; a++)); do
		for ((b = a + 1; b <= $#; b++)); do
			for ((c = b + 1; c <= $#; c++)); do
				echo "${!a} ${!b} ${!c}"
			done
		done
	done
}

# compare_threes PREFIX: sets $pairs and $alarms, and leaves the comparisons in $T/all.
compare_threes()
{
	local captures

	pairs=0 alarms=0
	while read -ra captures; do
		((++pairs))
		dperf-probe compare --pool --json "${LIMITS[@]}" "${captures[@]}" 2>"$T/remarks" ||
			{ ((++alarms)) && grep -v warning: "$T/remarks" >>"$T/alarms"; }
	done >"$T/all" < <(
		paste <(threes "$1"-old-*) <(threes "$1"-new-* | tac)
		paste <(threes "$1"-new-*) <(threes "$1"-old-*)
	)
}

widest()
{
	jq -s --arg metric "$1" '[.[].metrics[] | select(.metric == $metric) | .figures[0].value] |
		(max / min - 1) * 10000 | ceil' "$T/all"
}

for kernel in ${KERNELS:-6.12}; do
	results=build/results/unchanged-$kernel
	rm -rf "$results"
	for boot in 1 2 3; do
		check_status "$kernel: boot $boot" 0 \
			scripts/lab --kernel "$kernel" --pin --cold --timeout 1800 \
			--clock icount --insmod --disk nvme,virtio,ahci --results "$results" -- \
			bash -eu tests/ab/unchanged-sweeps.sh $boot
	done

	for disk in nvme virtio ahci; do
		: >"$T/alarms"
		compare_threes "$results/$disk"
		note "$kernel $disk: $alarms false alarms in $pairs pairs"
		[[ ! -s $T/alarms ]] || note "$(<"$T/alarms")"
		check "$kernel $disk: 39 in 40 pairs pass" test $pairs = 40 -a $alarms -le 1
		for metric in driver_own_ns_per_request cpu_ns_per_transfer; do
			check_near "$kernel $disk: $metric is within the 3% that is never called clear" \
				"$(widest $metric)" 0 0 300
		done
	done
done
finish
