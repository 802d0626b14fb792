# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk nvme,ide
# make: build/tests/rogue
# tags: by-name
# timeout: 3600
source tests/lib/stress.sh

stress 1000 100 100 25 10 5000
