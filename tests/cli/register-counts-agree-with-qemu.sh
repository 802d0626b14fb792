# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 1200
# QEMU's trace of its memory regions owes nothing to the plugin, or to the guest's view of the BARs.
source tests/lib/ktap.sh

# A capture, its protocol, and the names of its controller's regions. In the order of the guest's.
CASES=(
	"nvme - nvme" "ahci - ahci" "ufs - ufs" "sd-dma dma sdhci" "ide-dma dma ide|piix-bmdma|bmdma"
	"sd-pio pio sdhci" "ide-pio pio ide|piix-bmdma|bmdma"
)

# traced NUMBER REGIONS: the reads and writes between that pair of marks.
traced()
{
	awk -v mark=$((2 * $1 + 1)) -v want="^'($2)'\$" '
		/ops_write.* value 0x78 .*ioportF0/ { marks++ }
		marks == mark && $NF ~ want { count[$1 ~ /write/]++ }
		END { printf "[%d, %d]\n", count[0], count[1] }' "$T/trace"
}

must scripts/lab --clock icount --count-registers --disk nvme,ahci,ufs,sd,ide --insmod \
	--results "$T" --timeout 1100 --qemu -trace --qemu 'memory_region_ops_*' \
	--qemu -D --qemu results/trace -- bash tests/helpers/marked-reads.sh

for number in "${!CASES[@]}"; do
	read -r name protocol regions <<<"${CASES[number]}"
	wanted=$(traced "$number" "$regions")
	note "$name: QEMU saw $wanted reads and writes for 40 requests"
	must dperf-probe report --json "$T/$name.dperf" >"$T/$name.json"
	check_json "$T/$name.json" "$name: so does the capture" \
		"(.requests | equals(40)), ($wanted | add > 0),
		 (.driver | [.register_reads_per_request, .register_writes_per_request] |
		  map(. * 40 | round) | equals($wanted))"
	[[ $protocol == - ]] ||
		check_json "$T/$name.json" "$name: by $protocol" ".protocols.$protocol | equals(40)"
done
finish
