# SPDX-License-Identifier: GPL-2.0-only

.PHONY: selftest selftest-driver

selftest: user module selftest-driver ## as root: hold dperf to known costs, on this machine
	$(Q)PATH="$(abspath $(BUILD)):$$PATH" tests/selftest/run kmod/dperf.ko \
		$(BUILD)/selftest/knowncost.ko

selftest-driver: module
	$(Q)$(call link_sources,tests/driver,$(BUILD)/selftest)
	$(Q)+$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/selftest) modules
