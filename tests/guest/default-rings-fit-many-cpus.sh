# SPDX-License-Identifier: GPL-2.0-only
# guest: --cold --cpus 32 --memory 512M --append maxcpus=2
# tags: slow
# All 32 CPUs are present, and so get a ring. At 8 MiB each they would take half of the machine.
source tests/lib/guest.sh

load_dperf
load_knowncost memory_backed=0
check_status "check is content" 0 dperf-probe check /dev/knowncost0
check_status "watch starts" 0 dperf-probe watch --count 1 --interval 50ms
check_status "so does a trace" 0 dperf-probe trace -d knowncost0 -- \
	/run/busybox grep -e MemTotal -e VmallocUsed /proc/meminfo
read -rd '' _ total _ _ pinned _ <<<"$OUT"
check "whose rings leave most of the memory" test $((pinned * 6)) -lt "$total"
finish
