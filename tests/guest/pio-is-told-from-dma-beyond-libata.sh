# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk sd
# ports: 6.12-arm64
source tests/lib/cases.sh

load_dperf
for mode in dma pio; do
	must lab-transfer sd $mode
	probe_case $mode sweep /dev/lab/sd --sizes 4k,16k --count 15
	expect "every request is known to use it" "[.protocols.$mode, .protocols.unknown] == [.requests, 0]" \
		"the mode and the controller are named" \
		".environment.disks[0] | [.transfer_mode, .controller] | equals([\"${mode^^}\", \"sdhci-pci\"])" \
		"a copy that was not timed is not given as zero" '.driver.copy_ns_per_request | equals(null)' \
		"nothing was bounced" '.driver.bounces_per_request | equals(0)'
done
check_status "they are compared" 0 dperf-probe compare "$T"/{dma,pio}.dperf
check_match "with the table of transfer modes" "$OUT" 'clocks'
check_match "and who paid" "$OUT" 'Who paid'

probe_case "what is seen outweighs what is declared" trace -d /dev/lab/sd --protocol dma -- \
	lab-reads -n 10 /dev/lab/sd
expect "it is still PIO" '.protocols | [.pio, .dma] | equals([10, 0])'
load_knowncost
probe_case declared trace -d knowncost0 --protocol pio -- lab-reads -n 10 /dev/knowncost0
expect "requests of an unknown kind take it" '.protocols.pio | equals(10)'
finish_cases
