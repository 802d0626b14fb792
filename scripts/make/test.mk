# SPDX-License-Identifier: GPL-2.0-only

.PHONY: demo test test-all test-parallel test-debug lint check-arm64 install-test-packages

demo: ## boot a guest and measure its disks
	$(Q)scripts/demo

test: ## host tests, guest tests on Linux 6.12, and the main path on the other kernels
	$(Q)scripts/test

test-all: check-arm64 ## every test on every kernel
	$(Q)scripts/test --all

test-parallel: ## the short stress test and the tests about several CPUs, with CPUs in parallel
	$(Q)scripts/test --parallel

test-debug: ## the guest tests under KASAN, UBSAN, lockdep and kmemleak
	$(Q)scripts/test --kernel debug guest

lint: ## checkpatch, cppcheck, shellcheck, sparse and -Werror
	$(Q)scripts/lint

check-arm64: ## cross-compile the module and the tool
	$(Q)scripts/setup build lab cross
	$(Q)dir=$$(scripts/fetch arm64-headers) && mkdir -p build/arm64/lab/6.12 && \
	ln -sfn "$$dir" build/arm64/lab/6.12/kernel && \
	PKG_CONFIG_SYSROOT_DIR=$$dir/sysroot \
	PKG_CONFIG_LIBDIR=$$dir/sysroot/usr/lib/aarch64-linux-gnu/pkgconfig \
	$(MAKE) BUILD=build/arm64 WERROR=1 CROSS_COMPILE=aarch64-linux-gnu- PKG_CONFIG=pkg-config \
		CC="aarch64-linux-gnu-gcc --sysroot=$$dir/sysroot" \
		user build/arm64/lab/6.12/dperf.ko

install-test-packages:
	$(Q)scripts/setup install-test
