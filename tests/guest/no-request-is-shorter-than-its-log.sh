# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append threadirqs
# tags: by-name
# timeout: 600
# This is the target, and some runs miss it: see "The doorbell" in docs/stages.md.
source tests/lib/cases-ways.sh

NONE_SHORT=1 every_way
