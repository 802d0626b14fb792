# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: slow every-kernel
# timeout: 1800
source tests/lib/calls.sh

load_dperf
load_knowncost size_mb=320 write_cache=1 device_ns=0
account_prepare ls cp git tar sqlite3 rm
for type in ext4 xfs btrfs; do
	account_cases $type ls cp git tar sqlite3 rm
done
must umount "$ROOT/proc"
finish_cases
