# SPDX-License-Identifier: GPL-2.0-only
# Saved captures of a lean and a heavy driver, at four depths, in every way of finishing a request,
# alone and beside a busy foreign interrupt.
source tests/replay/check.sh

for machine in fast slow threadirqs two-cpus; do
	check_machine "tests/replay/$machine.tar.xz"
done
finish
