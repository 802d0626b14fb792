# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 900
# make: build/lab/5.10/kernel/release fixture-reports
# Debian 11's gcc 10, glibc 2.31 and liburing 0.7 are older than Ubuntu 22.04's or RHEL 9's.
source tests/lib/ktap.sh

unset MAKEFLAGS
root=$(scripts/fetch debian11-sysroot)/root
libraries=$root/usr/lib/x86_64-linux-gnu
export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig
check_equal "the sysroot has the old liburing" "$(pkg-config --modversion liburing)" 0.7

check_status "the tool builds without a warning" 0 make -s user BUILD="$T/build" WERROR=1 CFLAGS= \
	CC="build/lab/5.10/kernel/root/usr/bin/x86_64-linux-gnu-gcc-10 --sysroot=$root" \
	LDFLAGS="-Wl,--dynamic-linker=$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 \
		 -Wl,--disable-new-dtags,-rpath=$libraries:$root/lib/x86_64-linux-gnu"
must test -x "$T/build/dperf-probe"
check "it runs on those libraries" env PATH="$T/build:$PATH" tests/fixtures/report-all "$T/reports"
check "and says the same of every fixture" diff -r build/fixture-reports "$T/reports"
finish
