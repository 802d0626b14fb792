# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: 64 KiB reads by DMA and then by PIO, while an unrelated program computes.

# measure NAME [LIBATA PARAMETER]
measure()
{
	local bystander

	modprobe -r ata_piix
	modprobe libata "${@:2}"
	modprobe ata_piix
	lab-disks
	/tmp/bystander -c 'while :; do :; done' &
	bystander=$!
	dperf-probe sweep /dev/lab/ide --sizes 64k --count 200 -o "/results/$1.dperf" >/dev/null
	kill "$bystander"
}

ln -s /bin/sh /tmp/bystander
measure dma
measure pio force=pio4
