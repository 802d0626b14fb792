# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: 64 KiB reads by DMA and then by PIO, while an unrelated program computes.
# The arguments are the number of reads, and a prefix for the captures' names.

ln -s /bin/sh /tmp/bystander
for mode in dma pio; do
	lab-transfer "$LAB_DISKS" "$mode"
	/tmp/bystander -c 'while :; do :; done' &
	bystander=$!
	dperf-probe sweep "/dev/lab/$LAB_DISKS" --sizes 64k --count "$1" \
		-o "/results/${2-}$mode.dperf" >/dev/null
	kill "$bystander"
done
