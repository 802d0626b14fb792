# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 1800
# The saved captures test the analysis. These are made now, and so test the module as well.
source tests/replay/check.sh

for machine in fast threadirqs; do
	must tests/replay/record-machine "$T" $machine 2>&1 | note
	check_machine "$T/$machine.tar.xz"
done
finish
