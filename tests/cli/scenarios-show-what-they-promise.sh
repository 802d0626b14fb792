# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 1800
# A guest's CPU speed is fixed at its boot, so this drives the lab from the host.
source tests/lib/ktap.sh

# scenario NAME COMMAND CAPTURES: leaves the JSON of the command on those captures in $T/NAME.
scenario()
{
	check_status "$1 runs" 0 scripts/scenario "$1"
	note "$OUT"
	# shellcheck disable=SC2086
	(cd "build/results/$1" && dperf-probe "$2" --json $3) >"$T/$1" 2>/dev/null
}

scenario cpu-speed fit 'shift-?.dperf'
check_json "$T/cpu-speed" \
	"the CPU slows eightfold" '.captures | .[3].cpu_test_ns / .[0].cpu_test_ns | near(8; 5)' \
	"the disk's delay is over five times the CPU time per request" \
	'.captures[3] | .raw_disk_ns > 5 * (.elapsed_ns - .raw_disk_ns)' \
	"the raw-disk time is that of 12,800 requests of 2 ms" '.raw_disk_ns | near(25.6e9; 1)' \
	"the 1991 intercept agrees with it" '.intercept / .raw_disk_ns | near(1; 3)'

scenario pio compare 'dma.dperf pio.dperf'
check_match "it ends with Chung's table and who paid" "$OUT" 'PIO against DMA.*Who paid'
check_json "$T/pio" \
	"both modes are used" '[.captures[].protocol] | equals(["dma", "pio"])' \
	"PIO takes eight interrupts" '.captures[1].driver.interrupts_per_request | near(8; 1)' \
	"which the bystander pays for" '.captures[1].bystander.comm | equals("bystander")'
must dperf-probe compare --json build/results/pio/sd-{dma,pio}.dperf >"$T/sd"
check_json "$T/sd" "so are both of the SD card's" '[.captures[].protocol] | equals(["dma", "pio"])' \
	"whose driver works harder without DMA" '.metrics[0].figures[1].ratio > 3'

scenario controllers compare '*.dperf'
check_json "$T/controllers" \
	"ten drivers" '[.captures[].environment.disks[0].driver] | unique | length | equals(10)' \
	"each has a cost" '.metrics[0].figures[].value > 0'

scenario iommu compare 'off.dperf lazy.dperf strict.dperf swiotlb.dperf'
check_json "$T/iommu" "each mode costs the driver more than the one before" \
	'[.metrics[0].figures[].value] | . as $costs | sort | equals($costs)'
check_match "and each is named" "$OUT" 'What else differs.*IOMMU.*lazy.*strict.*[Bb]ounc'

scenario regression compare 'before.dperf after.dperf'
check_json "$T/regression" "the planted function comes first, with its 500 instructions" \
	'.function_changes[0] | (.name | equals("kc_counted_irq")), (.delta_ns_per_request | near(500; 10))'

scenario stripe compare 'bonnie-one-4k.dperf bonnie-one-64k.dperf'
check_json "$T/stripe" "small chunks take more CPU per MB/s" \
	'.metrics[] | select(.metric == "cpu_percent_per_mb_s") | .figures[1].ratio < 1'
finish
