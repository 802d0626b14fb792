# SPDX-License-Identifier: GPL-2.0-only
# 'make test-parallel' forgives one kind of lost guest, and must forgive no other. The console output
# is that of Linux 6.12 on QEMU 7.2, while probes were being attached under load.
source tests/lib/ktap.sh
source scripts/lib/common.sh
source scripts/lib/console.sh

# after_edit SED_SCRIPT
after_edit()
{
	must sed -E "$1" tests/lib/stale-code.console >"$T/console"
	ran_stale_code "$T/console"
}

check_status "QEMU's fault is recognised" 0 after_edit ''
check_status "also with a serial line's ends" 0 after_edit 's/$/\r/'
check_status "and as Linux 6.1 words it" 0 after_edit 's/Oops: //'

check_status "a breakpoint that is still there is the kernel's fault" 1 after_edit 's/.. </cc </'
check_status "whatever a later oops shows" 1 after_edit '0,/.. </s//cc </'
check_status "so is another kind of oops" 1 after_edit 's/int3: 0000/0002/'
check_status "and a warning that came first" 1 after_edit '/int3/i [ 1.0] WARNING: CPU: 0 PID: 1'
check_status "an oops without its code proves nothing" 1 after_edit '/Code:/d'
check_status "nor does a guest that fell silent" 1 after_edit '/int3/,$d'
finish
