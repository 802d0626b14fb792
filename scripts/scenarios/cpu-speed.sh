# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: the record test on a disk that takes one request at a time, for 2 ms each.
# The test driver's CPU costs are left at 0, since they would not slow down with the CPU.

insmod /run/lab/knowncost.ko device_ns=2000000
dperf-probe run /dev/knowncost0 --overwrite --repeat 1 --no-log -o "/results/$1.dperf" >/dev/null
