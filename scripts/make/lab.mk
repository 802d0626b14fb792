# SPDX-License-Identifier: GPL-2.0-only
# Modules for the lab's kernels, as build/lab/KERNEL/{dperf,knowncost}.ko.

sources_in = $(shell find $(1) -name Kbuild -o -name '*.h' -o -name '*.c' ! -name '*.mod.c')
KBUILD_FLAGS = CONFIG_DEBUG_INFO_BTF_MODULES= PAHOLE_VERSION=0 CONFIG_PAHOLE_VERSION=0 \
	       KCFLAGS="-g0$(if $(WERROR), -Werror)" $(if $(SPARSE),C=1 CF=-Wsparse-error)

# $(call link_sources,FROM,TO): before Linux 6.13 kbuild can only build beside the sources, so each
# kernel gets a folder of links to them.
define link_sources
mkdir -p $(2) && find $(2) -xtype l -delete && \
for file in $(patsubst $(1)/%,%,$(call sources_in,$(1))); do \
	mkdir -p $(2)/$$(dirname $$file) && ln -sf $(CURDIR)/$(1)/$$file $(2)/$$file; \
done
endef

# $(call lab_module,SOURCE FOLDER)
define lab_module
	$(call say,KBUILD,$@)
	$(Q)$(call link_sources,$(1),$(@:.ko=))
	$(Q)+$(MAKE) $(if $(Q),-s) -C $(@D)/kernel/build M=$(abspath $(@:.ko=)) $(KBUILD_FLAGS) modules
	$(Q)$(CROSS_COMPILE)strip --strip-debug -o $@ $(@:.ko=)/$(@F)
endef

.PRECIOUS: $(BUILD)/lab/%/kernel/release
$(BUILD)/lab/%/kernel/release:
	@mkdir -p $(BUILD)/lab/$*
	$(Q)dir=$$(scripts/fetch kernel $*) && ln -sfn "$$dir" $(@D)

$(BUILD)/lab/%/dperf.ko: $(call sources_in,kmod) $(BUILD)/lab/%/kernel/release
	$(call lab_module,kmod)

$(BUILD)/lab/%/knowncost.ko: $(call sources_in,tests/driver) $(BUILD)/lab/%/kernel/release
	$(call lab_module,tests/driver)

$(BUILD)/lab/%/livepatch.ko: $(call sources_in,tests/livepatch) $(BUILD)/lab/%/kernel/release
	$(call lab_module,tests/livepatch)

$(BUILD)/lab/%/dear/dperf.ko: $(call sources_in,kmod tests/dear) $(BUILD)/lab/%/kernel/release
	$(Q)$(call link_sources,kmod,$(@:.ko=))
	$(Q)mv $(@:.ko=)/Kbuild $(@:.ko=)/Kbuild.dperf && ln -sfn ../kernel $(@D)/kernel
	$(call lab_module,tests/dear)
