# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --count-registers --disk nvme,ahci,virtio
# kernels: 6.12
# The counts are from the drivers' source. NVMe rings two doorbells and virtio_blk one. AHCI writes
# SActive and the command issue register, reads and clears two of status, and reads SActive.
source tests/lib/cases.sh

COUNTS='def counts: .driver | [.register_reads_per_request, .register_writes_per_request];'
BY_FUNCTION='[.register_functions[] | [.name, .reads_per_request, .writes_per_request]]'
SWEEP=(--count 15 --repeat 3)

# counter NAME SCRIPT: a counter of our own, in place of the lab's.
counter()
{
	printf '#!/run/busybox sh\n%s\n' "$2" >"$T/$1"
	chmod +x "$T/$1"
	export DPERF_REGISTER_COUNTER=$T/$1
}

load_dperf
probe_case nvme sweep /dev/lab/nvme "${SWEEP[@]}" --sizes 4k,16k
expect "two writes at each point" "$COUNTS (., .points[]) | counts | equals([0, 2])" \
	"no functions" '.register_functions | equals(null)'
check_match "the report has them" "$(dperf-probe report "$CAPTURE" 2>&1)" \
	'Register accesses per request +reads +writes.*16 KiB +0 +2.00'

probe_case virtio sweep /dev/lab/virtio "${SWEEP[@]}" --sizes 4k --functions=sample
expect "iowrite16() counts for its caller" "(., .points[]) | $BY_FUNCTION | equals([[\"vp_notify\", 0, 1]])"
virtio=$CAPTURE

probe_case ahci sweep /dev/lab/ahci "${SWEEP[@]}" --sizes 4k --functions=sample
expect "three reads and four writes" "$COUNTS counts | equals([3, 4])" \
	"which the functions add up to" "$BY_FUNCTION | transpose[1:] | map(add) | equals([3, 4])"
check_status "reads where there were none fail the gate" 4 \
	dperf-probe compare "$virtio" "$CAPTURE" --fail-above register-reads=1
check_match "which names them" "$ERR" 'regression: register reads per request'
check_match "and a function" "${OUT//$'\n'/ }" 'Register writes rose most in ahci_qc_issue: 2.00 more'
check_status "fewer pass it" 0 dperf-probe compare "$CAPTURE" "$virtio" \
	--fail-above register-reads=0 --fail-above register-writes=0

probe_case "beside a busy disk" trace -d /dev/lab/virtio -- \
	/run/busybox sh -c 'lab-reads -n 30 /dev/lab/ahci; lab-reads -n 10 /dev/lab/virtio'
expect "only its own controller counts" "$COUNTS counts | equals([0, 1])"
case_add part "$(dperf-probe report --json --op read "$CAPTURE")"
expect "and not for a part of the requests" "$COUNTS .part | counts | equals([null, null])"

load_knowncost
probe_case "no controller" run /dev/knowncost0 --records 4096x10 --repeat 3 --no-log
expect "there is no count" "$COUNTS counts | equals([null, null])"
check_status "nor a verdict on one" 1 dperf-probe compare "$CAPTURE" "$CAPTURE" --fail-above register-reads=1

counter steady 'while read -r _; do printf "20 5\n10 0 1 2\n\n"; done'
probe_case "any counter" run /dev/knowncost0 --records 4096x10 --repeat 2 --no-log
expect "its lines add up" "$COUNTS counts | equals([3, 0.5])"

counter brief 'read -r _; printf "0 0\n\n"'
probe_case "a counter that ends" run /dev/knowncost0 --records 4096x10 --repeat 1 --no-log
expect "costs only its counts" "$COUNTS (counts | equals([null, null])), (.requests | equals(10)),
	any(.warnings[]; .code == \"register_counter\")"

counter garbled 'read -r _; echo 1 2x; read -r _'
check_status "one that talks nonsense is refused" 1 dperf-probe sweep /dev/knowncost0
check_match "with its words" "$ERR" "DPERF_REGISTER_COUNTER names: it answered '1 2x'"
finish_cases
