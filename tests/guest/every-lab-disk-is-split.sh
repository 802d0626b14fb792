# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk ide:latency=40000000,ahci:latency=40000000,nvme:latency=40000000,nvme4k:latency=40000000
# guest: --disk virtio:latency=40000000,virtio-scsi:latency=40000000,ncr:latency=40000000
# guest: --disk usb:latency=40000000,uas:latency=40000000,sd,ufs:latency=40000000
# guest on 6.12-arm64: --disk nvme:latency=40000000,virtio:latency=40000000
# guest on 6.12-arm64: --disk usb:latency=40000000,sd,ufs:latency=40000000
# tags: slow
# timeout: 900
# ports: 6.12-arm64
# QEMU delays each request by 40 ms of the host's time. A busy host adds to that, so the upper
# bound is what the reader saw.
source tests/lib/cases.sh

DELAY_NS=40000000

# trace_disk NAME TYPE [OPTION OF LAB-READS]...
trace_disk()
{
	local count=15

	# The SD card has no delay, so it takes more reads to outweigh one pause of the host.
	[[ $2 != sd ]] || count=600
	probe_case "$1" trace -d "/dev/lab/$2" -- /run/busybox sh -c \
		"exec lab-reads -n $count ${*:3} /dev/lab/$2 >$T/latency"
	expect "counts agree" counts_agree \
		"timed: little is unattributed" 'share("unattributed") | between(0; 0.05)'
}

load_dperf
for disk in /dev/lab/*; do
	type=${disk##*/}
	trace_disk "$type" "$type"
	# QEMU stops the CPU while its SD card reads, so a delay there would not be the device's.
	[[ $type == sd ]] || expect "timed: device is the disk's delay" "stage(\"device\")
		| (.p50_ns | between(0.9 * $DELAY_NS; infinite)), (.mean_ns | between(0; $(<"$T/latency")))"
	trace_disk "$type at depth 4" "$type" -d 4
done

# Whether the driver of an SD card gets to sleep during a discard depends on the host's timing.
probe_case "sd discards" trace -d /dev/lab/sd -- blkdiscard -f -p 64k -l 1M /dev/lab/sd
expect "counts agree" counts_agree "timed: little is unattributed" 'share("unattributed") | between(0; 0.05)'
probe_case "sd writes" trace -d /dev/lab/sd -- \
	dd if=/dev/zero of=/dev/lab/sd bs=16k count=20 oflag=direct status=none
expect "counts agree" counts_agree "timed: little is unattributed" 'share("unattributed") | between(0; 0.05)'

unload nvme
must modprobe nvme poll_queues=1
must lab-disks
probe_case "polled nvme" trace -d /dev/lab/nvme -- /run/busybox sh -c \
	"exec lab-reads -p -n 15 /dev/lab/nvme >$T/latency"
# While the host stops the guest's CPU nobody polls, and that time is unattributed.
expect "counts agree" counts_agree "timed: the wait is the disk's delay" \
	"[stage(\"device\", \"unattributed\").sum_ns] | add / 15
	 | between(0.9 * $DELAY_NS; $(<"$T/latency"))"

must lab-transfer sd pio
trace_disk "sd by PIO" sd
finish_cases
