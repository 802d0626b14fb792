# SPDX-License-Identifier: GPL-2.0-only
# Cross-compiling for arm64, against Debian's libraries from the cache, and bundles for boards.

.PHONY: arm64-guest-programs check-arm64 bundle bundle-here arm64-lab-bundle

ARM64_CROSS := aarch64-linux-gnu-

# $(call with_arm64_libraries,PREFIX OF THE COMPILER): a make whose tool is for arm64.
with_arm64_libraries = root=$$(scripts/fetch arm64-sysroot)/root && PKG_CONFIG_SYSROOT_DIR=$$root \
	PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig \
	$(MAKE) BUILD=$(BUILD)/arm64 PKG_CONFIG=pkg-config CC="$(1)gcc --sysroot=$$root"

$(BUILD)/lab/%-arm64/dperf.ko $(BUILD)/lab/%-arm64/knowncost.ko: CROSS_COMPILE := $(ARM64_CROSS)

arm64-guest-programs:
	$(Q)scripts/setup cross
	$(Q)+$(call with_arm64_libraries,$(ARM64_CROSS)) guest-programs

check-arm64: ## cross-compile the module and the tool, with warnings as errors
	$(Q)scripts/setup build lab cross
	$(Q)$(MAKE) BUILD=build/lint WERROR=1 arm64-guest-programs build/lint/lab/6.12-arm64/dperf.ko

# A cross-compiler comes without our libraries, unless its owner names a pkg-config that finds them.
BORROWS_LIBRARIES = $(and $(filter arm64,$(ARCH)),$(CROSS_COMPILE),$(filter file,$(origin PKG_CONFIG)))
BUNDLE_FOLDER := $(BUILD)

bundle: ## one archive with the module and a tool that needs no libraries (KDIR, ARCH, CROSS_COMPILE)
	@test -e $(KDIR)/Makefile || { echo "Cannot build dperf.ko: $(NO_HEADERS)" >&2; exit 1; }
	$(Q)+$(if $(BORROWS_LIBRARIES),$(call with_arm64_libraries,$(CROSS_COMPILE)),$(MAKE)) \
		BUNDLE_FOLDER=$(BUNDLE_FOLDER) bundle-here

# The module is built afresh, since kbuild would not notice that KDIR names another kernel.
bundle-here: user
	$(Q)rm -rf $(BUILD)/bundle && $(call link_sources,kmod,$(BUILD)/bundle)
	$(Q)+$(MAKE) $(if $(Q),-s) -C $(KDIR) M=$(abspath $(BUILD)/bundle) $(KBUILD_FLAGS) modules
	$(Q)CC="$(CC)" scripts/bundle $(VERSION) $(BUILD)/dperf-probe $(BUILD)/bundle/dperf.ko \
		$(BUNDLE_FOLDER)

arm64-lab-bundle: $(BUILD)/lab/6.12-arm64/kernel/release arm64-guest-programs
	$(Q)rm -f $(BUILD)/lab/6.12-arm64/dperf-*.tar.gz
	$(Q)+$(MAKE) bundle ARCH=arm64 CROSS_COMPILE=$(ARM64_CROSS) KDIR=$(<D)/build \
		BUNDLE_FOLDER=$(BUILD)/lab/6.12-arm64

# What this machine's tool says of each fixture, for the arm64 tool to match.
.PHONY: fixture-reports
fixture-reports: user
	$(Q)rm -rf $(BUILD)/fixture-reports
	$(Q)PATH=$(abspath $(BUILD)):$$PATH tests/fixtures/report-all $(BUILD)/fixture-reports
