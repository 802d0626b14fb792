# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk ide
# guest on 6.12-arm64: --clock icount
# kernels: 5.10 6.12-arm64
# ports: 5.10 6.12-arm64
# tags: slow
source tests/lib/cases.sh

load_dperf
load_knowncost
must probe_json "$T/check.json" check /dev/knowncost0
gaps='["--functions=trace"]'
[[ $LAB_KERNEL != 5.10 ]] || gaps='["--functions=trace", "io_uring", "PIO", "dm-crypt"]'
check_json "$T/check.json" "check lists each gap, and no other" "
	[.checks[] | select(.name == \"kernel\" and .status == \"note\").message] as \$said
	| (\$said | length | equals($gaps | length)), (\$said | contains($gaps))"

check_status "--functions=trace is refused" 1 \
	dperf-probe trace --functions=trace -d knowncost0 -- true
check_match "with the other method" "$ERR" "--functions=sample"
probe_case sampled trace --functions -d knowncost0 -- lab-reads -n 20 /dev/knowncost0
expect "which is the default, and works" 'counts_agree, (.function_method | equals("sample"))' \
	"no gap is mentioned that the result does not feel" \
	'[.warnings[].code | select(startswith("no_"))] | equals([])'
[[ $LAB_KERNEL == 5.10 ]] || finish_cases

probe_case io_uring trace --calls -d knowncost0 -- lab-reads -n 20 /dev/knowncost0
expect "its requests are timed" '.request.total.count | equals(20)' \
	"its calls are not" '[.syscalls[] | select(.syscall == "io_uring_read")] | equals([])' \
	"and the reason is given" 'warns("no_io_uring_calls")'

reload_ide force=pio4
direct_reads /dev/lab/ide 10 bs=65536
probe_case PIO trace -d /dev/lab/ide -- "${READS[@]}"
expect "it is known by its protocol and its interrupts" \
	'[.protocols.pio, interrupts] | equals([10, 80])' \
	"its copies are n/a, not zero" '.driver.copy_ns_per_request | equals(null)' \
	"and the reason is given" 'warns("no_pio_copies")'

must modprobe dm-delay
must dmsetup create late --table "0 1000 delay /dev/knowncost0 0 1"
direct_reads /dev/dm-0 10
probe_case dm-delay trace -d /dev/dm-0 -- "${READS[@]}"
expect "its requests are timed" '.request.total.count | equals(10)' \
	"the lost submitter is explained" 'warns("no_late_remaps")'
must dmsetup remove late
finish_cases
