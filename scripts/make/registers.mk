# SPDX-License-Identifier: GPL-2.0-only
# The two ends of scripts/lab --count-registers: a plugin for QEMU, and a program for the guest.

$(BUILD)/lab/registers.so: scripts/registers/plugin.c $(wildcard scripts/registers/*.h)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(USER_CFLAGS) -shared -fPIC -o $@ $<

# Static for the same reason as lab-reads.
$(BUILD)/tests/lab-registers: scripts/registers/counter.c scripts/registers/table.h
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(USER_CFLAGS) $(LDFLAGS) -static -o $@ $<

guest-programs: $(BUILD)/tests/lab-registers
