# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: a sweep over several sizes, since mapping has a cost for each request and each page.
# Two of the modes get a second one, by function.

sweep=(dperf-probe sweep /dev/lab/nvme --sizes "4k,16k,32k,64k")

"${sweep[@]}" --count 100 -o "/results/$LAB_IOMMU.dperf" >/dev/null
if [[ $LAB_IOMMU == @(off|strict) ]]; then
	"${sweep[@]}" --count 50 --functions=trace -o "/results/$LAB_IOMMU-functions.dperf" >/dev/null
fi
