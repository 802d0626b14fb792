# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: a sweep over several sizes, since mapping has a cost for each request and each page.

dperf-probe sweep /dev/lab/nvme --sizes 4k,16k,32k,64k --count 100 \
	-o "/results/$LAB_IOMMU.dperf" >/dev/null
