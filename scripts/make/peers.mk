# SPDX-License-Identifier: GPL-2.0-only

BENCH_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench bench-tools

bench: ## dperf's cost and speed beside its peers'
	$(Q)scripts/bench

bench-tools: $(BENCH_TOOLS)

$(BENCH_TOOLS): $(BUILD)/%: tests/%.c $(filter $(BUILD)/user/system/% $(BUILD)/user/capture/%, \
					       $(USER_SOURCES:%.c=$(BUILD)/%.o))
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)
