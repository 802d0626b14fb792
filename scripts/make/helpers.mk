# SPDX-License-Identifier: GPL-2.0-only

.PHONY: guest-programs stress

$(BUILD)/promtool/promtool:
	@mkdir -p $(BUILD)
	$(Q)dir=$$(scripts/fetch promtool) && ln -sfn "$$dir" $(@D)

$(BUILD)/postgresql/bin:
	@mkdir -p $(BUILD)
	$(Q)dir=$$(scripts/fetch postgresql) && ln -sfn "$$dir" $(@D)

$(BUILD)/tests/rogue: $(wildcard tests/helpers/rogue/*) kmod/uapi/dperf.h | libraries
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(USER_LIBS)

# Static, since the instruction clock leaps while a guest waits for a page of the host's libraries.
$(BUILD)/tests/lab-%: tests/load/%.c | libraries
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -static -o $@ $< -luring

# The programs on a guest's PATH.
guest-programs: user $(patsubst tests/load/%.c,$(BUILD)/tests/lab-%,$(wildcard tests/load/*.c))

stress: ## the stress test at its full length, and watch over millions of requests
	$(Q)scripts/test --verbose survives-long-stress watch-memory-stays-flat \
		watch-catches-a-stall-after-a-million
