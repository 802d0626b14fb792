# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --append threadirqs
# tags: by-name
source tests/lib/cases-ways.sh

sleeping_ways
