# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

sweep()
{
	must probe_json "$T/$1.json" sweep "${@:2}" /dev/knowncost0
}

load_dperf
load_knowncost memory_backed=0 submit_after_ns=50000 page_ns=2000 irq_ns=40000 device_ns=200000

# Arming its timer costs the driver more than it is told. Its own counters say how much.
must lab-reads -n 100 /dev/knowncost0 >/dev/null
fixed=$(($(knowncost_counter submit_ns) / 100 - 2000 + 40000))

sweep sizes --sizes 512,4k,16k,64k,128k --count 200
note "$(jq -c '.fits[] | select(.cost == "driver") | [.fixed_ns, .per_page_ns]' "$T/sizes.json")"
check_json "$T/sizes.json" \
	"timed: the fixed cost is found" '.fits[] | select(.cost == "driver") | .fixed_ns |
		near('"$fixed; 2; 1500 + $(thread_cost))" \
	"timed: the cost per page is found" '.fits[] | select(.cost == "driver") | .per_page_ns |
		near(2000; 2; 50)' \
	"each point has its count, in five repeats" '.points[] |
		[.transfers, .request.total.count, .repeats] | equals([200, 200, 5])'

# Behind a scheduler, Linux 7.3 dispatches from a worker, whose time only the soaker sees.
queue_set /dev/knowncost0 scheduler none
sweep soak --sizes 4k,64k --count 200 --repeat 2 --soak
note "$(jq -c '[.points[].cpu_ns_per_transfer]' "$T/soak.json")"
check_json "$T/soak.json" \
	"timed: module and soaker agree" '.points[].cpu_ns_per_transfer | .measured as $measured |
		.soaked | near($measured; 10)' \
	"timed: time(1) misses the interrupt" '.points[].cpu_ns_per_transfer |
		.measured - .accounted > 30000'
finish
