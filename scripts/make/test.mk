# SPDX-License-Identifier: GPL-2.0-only

.PHONY: demo test test-all test-parallel test-debug lint install-test-packages

demo: ## a tour in QEMU, from measuring a disk to finding a regression
	$(Q)scripts/demo

test: ## host tests, guest tests on Linux 6.12, and the main path on the other kernels
	$(Q)scripts/test

test-all: check-arm64 ## every test on every kernel that it is for
	$(Q)scripts/test --all

test-parallel: ## the short stress test and the tests about several CPUs, with CPUs in parallel
	$(Q)scripts/test --parallel

test-debug: ## the guest tests under KASAN, UBSAN, lockdep and kmemleak
	$(Q)scripts/test --kernel debug guest

lint: ## checkpatch, cppcheck, shellcheck, sparse and -Werror
	$(Q)scripts/lint

install-test-packages:
	$(Q)scripts/setup install-test
