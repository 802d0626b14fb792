# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's part of register-counts-agree-with-qemu: a capture of each disk in each mode. A write
# to the FPU's port, which does nothing, marks both ends of each in QEMU's trace.
set -eu

MARK='printf x | /run/busybox dd of=/dev/port bs=1 seek=240 conv=notrunc status=none'

# capture NAME DISK
capture()
{
	local control

	# An idle controller would be suspended, which could fall between a mark and the capture's end.
	for control in /sys/bus/{pci,mmc,scsi}/devices/*/power/control; do
		echo on >"$control"
	done
	lab-reads -n 1 "/dev/lab/$2" >/dev/null
	dperf-probe trace -d "/dev/lab/$2" -o "/results/$1.dperf" -- /run/busybox sh -ec \
		"$MARK; lab-reads -n 20 \$0; lab-reads -n 20 -d 4 \$0; $MARK" "/dev/lab/$2" >/dev/null
}

for disk in nvme ahci ufs; do
	capture $disk $disk
done
modprobe -r ahci
sed -i '/^DISK_MARKS=/s/ahci=[a-z0-9]*//' /run/lab/settings
for mode in dma pio; do
	for disk in sd ide; do
		lab-transfer $disk $mode
		capture $disk-$mode $disk
	done
done
