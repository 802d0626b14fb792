# SPDX-License-Identifier: GPL-2.0-only
# guest: --memory 2G
# tags: slow alone
# kernels: 6.12
# make: install-test-packages
# timeout: 7200
source tests/lib/install.sh

must git config --global safe.directory '*'
step git clone "file://$TOP" "$T/clone"
# An emulated compiler is slow enough without optimising.
export CFLAGS=-O0
in_clone=(env -C "$T/clone")
step "${in_clone[@]}" make
step "${in_clone[@]}" sudo insmod kmod/dperf.ko
step "${in_clone[@]}" sudo build/dperf-probe "$T/disk"
check_match "the tool that was not installed has a full report" "$OUT" "device +disk"
unload dperf

for module in modules_install dkms-install; do
	step "${in_clone[@]}" sudo make install $module
	check_installed
	step "${in_clone[@]}" sudo make uninstall
	check_nothing_is_left
done
finish
