# SPDX-License-Identifier: GPL-2.0-only
# guest: --append pci=nomsi --append swiotlb=force --disk virtio,virtio,virtio,ahci
# tags: parallel every-kernel
source tests/lib/cases.sh

line_of()
{
	echo "$(<"/sys/block/$(disk_name "$1")/device/../irq")"
}

# The machine has fewer lines than this has virtio disks.
declare -A on_line=()
for disk in /dev/lab/virtio*; do
	line=$(line_of "$disk")
	[[ ! ${on_line[$line]-} ]] || break
	on_line[$line]=$disk
done
other=${on_line[$line]}
must test "$other" != "$disk"

load_dperf
keep_busy "$other"
direct_reads "$disk" 100

# On PREEMPT_RT every handler of a line gets its thread woken, whichever disk interrupted. One that
# is slow to run can then find a request done that another CPU has issued meanwhile.
irq_cpu=$(<"/proc/irq/$line/effective_affinity_list")
probe_case "another CPU" trace -d "$disk" -- taskset -c $((!irq_cpu)) "${READS[@]}"
expect "counts agree" counts_agree
check_equal "another CPU: no wait is the disk's unless an interrupt ended it" \
	"$(case_csv interrupts device_ns | awk '$1 || !$2' | wc -l)" 100

# On the line's own CPU those threads run before the next issue, so each request needs an interrupt.
if is_realtime; then
	READS=(taskset -c "$irq_cpu" "${READS[@]}")
	must taskset -pc "$irq_cpu" "${BUSY[0]}" >/dev/null
fi
before=$(interrupts_of "^ *$line:")
probe_case "one of two" trace -d "$disk" -- "${READS[@]}"
all=$(($(interrupts_of "^ *$line:") - before))
check "the line had the other disk's interrupts too" test $all -gt 150
is_realtime && most=$all || most=100
expect "counts agree" counts_agree \
	"only its own interrupts count" "interrupts | between(100; $most)" \
	"their time is found" 'stage("irq").p50_ns | positive' \
	"the disk's end is seen" is_attributed

probe_case both trace -d "$disk" -d "$other" -- "${READS[@]}"
is_realtime && most=infinite || most=1.02
expect "each disk has one interrupt a request" \
	".disks[].driver.interrupts_per_request | between(0.98; $most)" \
	"virtio does not bounce" 'does_not_warn("swiotlb")'
stop_busy

direct_reads /dev/lab/ahci 10
probe_case "swiotlb=force" trace -d /dev/lab/ahci -- "${READS[@]}"
expect "counts agree" counts_agree "bouncing is warned of" 'warns("swiotlb")'
finish_cases
