# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# timeout: 600
source tests/lib/cases-ways.sh

every_way
