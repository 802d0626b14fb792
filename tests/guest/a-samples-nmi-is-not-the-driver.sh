# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append irqchip.gicv3_pseudo_nmi=1
# kernels: 6.12-arm64
# tags: slow
# QEMU has a cycle counter only on arm64. Debian's kernel takes its overflow as an interrupt of the
# CPU's own, which dperf sees no more than it would an NMI.
source tests/lib/guest.sh

trace()
{
	must probe_json "$T/$1.json" trace -d knowncost0 "${@:2}" -- lab-reads -n 20 /dev/knowncost0
}

load_dperf
load_knowncost memory_backed=0 device_ns=100000 submit_calls=1 submit_insns=3000000
trace plain
trace sampled --functions=sample
echo "{\"plain\": $(<"$T/plain.json"), \"sampled\": $(<"$T/sampled.json")}" >"$T/all"
note "$(jq -c 'map_values(.driver | [.own_ns_per_request, .probe_ns_per_request])' "$T/all")"
check_json "$T/all" "timed: four fifths of what the samples add are taken out" \
	'(.sampled.driver.own_ns_per_request - .plain.driver.own_ns_per_request) as $left
	 | .sampled.driver.probe_ns_per_request - .plain.driver.probe_ns_per_request
	 | between(10000; 100000), ($left / (. + $left) | between(-0.2; 0.2))'
finish
