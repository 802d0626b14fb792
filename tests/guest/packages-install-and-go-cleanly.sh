# SPDX-License-Identifier: GPL-2.0-only
# guest: --memory 2G
# tags: slow alone
# kernels: 6.12
# make: deb install-test-packages
# timeout: 3600
source tests/lib/install.sh

must cp build/deb/*.deb "$T/"
step dpkg --install "$T"/dperf-{dkms,probe}_*.deb
check_installed
step dpkg --purge dperf-dkms dperf-probe
check_nothing_is_left
finish
