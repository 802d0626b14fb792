# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What a guest's console output says about its kernel.

KERNEL_WARNINGS=$TOP/scripts/lib/kernel-warnings

# ran_stale_code CONSOLE: whether the first thing to go wrong was QEMU's own fault with parallel CPUs.
#
# The kernel patches its code by way of a temporary breakpoint instruction (int3, the byte cc). QEMU
# can go on running a translation of that breakpoint after the kernel has replaced it, and the kernel
# then dies of a trap that it no longer expects. The oops shows the bytes around the instruction
# pointer, which is marked <xx> and lies just past the trap: a real breakpoint is still there.
ran_stale_code()
{
	local first code

	first=$(grep -am1 -Ef "$KERNEL_WARNINGS" "$1")
	[[ $first =~ int3:\ 0000\ \[#1\] ]] || return
	code=$(grep -aA50 -m1 -F "$first" "$1" | grep -am1 -F '] Code: ')
	[[ $code =~ \ ([0-9a-f]{2})\ \<[0-9a-f]{2}\> && ${BASH_REMATCH[1]} != cc ]]
}
