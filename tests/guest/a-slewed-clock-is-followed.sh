# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# NTP may make the kernel's clock 10% fast or slow. Probes that counted cycles at the nominal rate
# would drift from the test driver's log, and each CPU from the others.
source tests/lib/cases.sh

load_dperf
load_knowncost memory_backed=0 device_ns=300000 jitter_ns=300000
for tick in 10800 9200 10000; do
	must /run/busybox adjtimex -q -t $tick
	probe_case "a tick of $tick µs" trace -d knowncost0 -- lab-reads -n 60 /dev/knowncost0
	case_log
	expect "timed: each request's device time" '.log[] | matches_log'
done
finish_cases
