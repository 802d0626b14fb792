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
step make -C "$T/clone" -j2 CFLAGS=-O0
step make -C "$T/clone" install
step make -C "$T/clone" modules_install
check_installed
step make -C "$T/clone" uninstall
check_nothing_is_left

step make -C "$T/clone" install
step make -C "$T/clone" dkms-install
check_installed
step make -C "$T/clone" uninstall
check_nothing_is_left
finish
