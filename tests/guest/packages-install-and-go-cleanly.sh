# SPDX-License-Identifier: GPL-2.0-only
# guest: --memory 2G
# tags: slow alone
# kernels: 6.12
# make: deb install-test-packages
# timeout: 3600
source tests/lib/install.sh

# The guest has no network, and nobody to answer apt's questions.
write_to /etc/apt/apt.conf.d/99test 'APT::Get::Assume-Yes true; APT::Install-Recommends false;
	Dir::Etc::SourceList /dev/null; Dir::Etc::SourceParts /dev/null;'
step sudo apt-get install ./build/deb/dperf-*.deb
check_installed
step sudo apt-get purge dperf-probe dperf-dkms
check_nothing_is_left
finish
