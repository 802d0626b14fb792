# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk ahci --append swiotlb=force
# tags: slow
source tests/lib/cases.sh

load_dperf
probe_case bounced sweep /dev/lab/ahci --sizes 16k --count 20
expect "each of four pages is bounced once" '.driver.bounces_per_request | near(4; 0; 1e-9)' \
	"and that is warned of" 'warns("swiotlb")'
finish_cases
