# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12
# make: build/lab/6.12/livepatch.ko
# tags: alone
source tests/lib/cases.sh

hooks_on_routine()
{
	grep '^null_queue_rq ' /sys/kernel/tracing/enabled_functions
}

is_wrapped()
{
	[[ $(hooks_on_routine) == *on_queue_rq* ]]
}

has_kretprobe()
{
	grep -q ' r  null_queue_rq+' /sys/kernel/debug/kprobes/list
}

is_patched()
{
	[[ $(</sys/kernel/livepatch/livepatch/transition) == 0 ]]
}

load_dperf
load_null_blk
dperf-probe watch nullb0 --interval 0.2 >/dev/null 2>"$T/watch.err" &
watch=$!
wait_for is_wrapped

check "a live patch of a wrapped routine loads while watch runs" insmod /run/lab/livepatch.ko
wait_for is_patched
wait_for has_kretprobe
pass "watch hooks the routine again, with a kretprobe"
must lab-reads -n 20 /dev/nullb0 >/dev/null
check_equal "the patch gets every request" "$(</sys/module/livepatch/parameters/requests)" 20
must kill -INT $watch
check "watch ends well" wait $watch

direct_reads /dev/nullb0 20
probe_case patched trace -d nullb0 -- "${READS[@]}"
expect "a new capture sees the patched routine" \
	'.request.stages.submit | (.count | equals(20)), (.mean_ns | between(1; 5000))' \
	"and misses no probe" '[.warnings[].code | select(test("probes"))] | equals([])'
check_equal "which it does not bypass" "$(</sys/module/livepatch/parameters/requests)" 40
finish_cases
