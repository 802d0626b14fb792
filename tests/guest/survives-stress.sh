# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk nvme,ide
# tags: parallel every-kernel
# make: build/tests/rogue
# timeout: 600
source tests/lib/stress.sh

stress 4 2 4 1 1 100
