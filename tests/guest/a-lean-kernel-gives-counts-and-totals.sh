# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12-lean
# tags: slow
source tests/lib/cases.sh

REASON='.warnings[] | select(.code == "dead_probes").message | test("n/a.*CONFIG_KPROBES")'

load_dperf
load_knowncost memory_backed=0 device_ns=200000 submit_after_ns=20000 irq_ns=10000
check_status "check says that the split is missing" 3 dperf-probe check --json /dev/knowncost0
for option in KPROBES FUNCTION_TRACER DYNAMIC_FTRACE FUNCTION_GRAPH_TRACER BLK_CGROUP; do
	check_match "and names CONFIG_$option" "$OUT" "CONFIG_$option"
done

direct_reads /dev/knowncost0 100
probe_case trace trace -d knowncost0 -- "${READS[@]}"
expect "the counts are the kernel's" 'counts_agree, (.requests | equals(100))' \
	"timed: the total is what was planted" '.request.total.mean_ns | near(230000; 0; 8000)' \
	"timed: so is the interrupt, which tracepoints show" \
	'.request.stages.irq.mean_ns | near(10000; 0; 2000)' \
	"the split is n/a" \
	'[.request.stages | .submit, .device] + [.driver.own_ns_per_request] | unique | equals([null])' \
	"with the reason" "$REASON"

probe_case calls trace --calls -d knowncost0 -- "${READS[@]}"
expect "calls are counted" '.syscalls[] | select(.syscall == "read").call.total.count | equals(100)' \
	"timed: and take a little longer than their requests" \
	'.call.total.mean_ns - .request.total.mean_ns | between(0; 15000)' \
	"the split is n/a" '.driver.own_ns_per_request | equals(null)' "with the reason" "$REASON"

for option in --functions --functions=sample; do
	check_status "$option is refused" 3 dperf-probe trace "$option" -d knowncost0 -- true
	check_match "with the cure" "$ERR" CONFIG_KPROBES
done
load_knowncost
probe_case "record test" run --no-log --repeat 1 --overwrite /dev/knowncost0
expect "it is counted, without a driver's time" \
	'(.requests > 0), (.driver.own_ns_per_request | equals(null))'
check_status "watch runs" 0 dperf-probe watch --interval 0.1 --count 2
finish_cases
