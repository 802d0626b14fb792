# SPDX-License-Identifier: GPL-2.0-only
# guest: --cold --cpus 32 --memory 512M --append maxcpus=2 --qemu -object --qemu memory-backend-ram,id=a,size=256M --qemu -object --qemu memory-backend-ram,id=b,size=256M --qemu -numa --qemu node,cpus=0-7,memdev=a --qemu -numa --qemu node,cpus=8-31,memdev=b
# tags: slow
# All 32 CPUs are present, and so get a ring. At 8 MiB each they would take half of the machine.
source tests/lib/guest.sh

NODE1=/sys/devices/system/node/node1/meminfo

load_dperf
load_knowncost memory_backed=0
check_status "check is content" 0 dperf-probe check /dev/knowncost0
check_status "watch starts" 0 dperf-probe watch --count 1 --interval 50ms
check_status "so does a trace" 0 dperf-probe trace -d knowncost0 -- \
	/run/busybox grep -e MemTotal -e VmallocUsed /proc/meminfo
read -rd '' _ total _ _ pinned _ <<<"$OUT"
check "whose rings leave most of the memory" test $((pinned * 6)) -lt "$total"

# The tool runs on node 0, and node 1 has 24 of the CPUs.
read -r _ _ _ before _ < <(/run/busybox grep MemFree $NODE1)
read -r _ _ _ during _ < <(dperf-probe trace -d knowncost0 --ring-size 2M -- \
	/run/busybox grep MemFree $NODE1 2>/dev/null)
check_near "each ring is on its CPU's node" $((before - during)) $((24 * 2048)) 25
finish
