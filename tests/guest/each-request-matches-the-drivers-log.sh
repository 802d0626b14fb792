# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# timeout: 600
# ports: 5.10
source tests/lib/cases-ways.sh

every_way
