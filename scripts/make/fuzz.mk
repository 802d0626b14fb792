# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer. What it learns stays in build/fuzz/NAME.corpus, and what it finds in build/fuzz.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_FLAGS := -std=gnu11 -pthread -w -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZED := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(filter-out user/cli/%,$(USER_SOURCES)))

fuzz_seeds_csv := $(wildcard tests/fixtures/*.csv)
fuzz_seeds_capture := $(BUILD)/fuzz/seeds/*.dperf tests/fixtures/format-1/trace.dperf \
	$(addprefix tests/fixtures/format-2/,calls.dperf *-functions.dperf trouble.dperf)

.PHONY: fuzz fuzz-tools
fuzz: fuzz-tools ## fuzz the readers of captures and CSV, for FUZZ_SECONDS (600) each
	$(Q)for name in $(FUZZERS); do $(MAKE) fuzz-run-$$name || exit; done

fuzz-tools:
	$(Q)scripts/setup build fuzz

# Small captures of every kind, made afresh so that they hold today's events.
$(BUILD)/fuzz/seeds/.made: tests/fuzz/seeds.sh $(wildcard kmod/uapi/*.h)
	$(Q)mkdir -p $(@D) && scripts/setup test
	$(Q)scripts/lab --insmod --disk ide,nvme --append libata.force=pio4 --results $(@D) -- bash -eu $<
	$(Q)touch $@

fuzz-run-capture: $(BUILD)/fuzz/seeds/.made

fuzz-run-%: $(BUILD)/fuzz/%-fuzzer
	$(Q)mkdir -p $(BUILD)/fuzz/$*.corpus && cp $(fuzz_seeds_$*) $(BUILD)/fuzz/$*.corpus
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/$*.corpus

.PRECIOUS: $(BUILD)/fuzz/%.o $(BUILD)/fuzz/%-fuzzer
$(BUILD)/fuzz/%.o: %.c | libraries
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(USER_CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(BUILD)/fuzz/dperf.a: $(FUZZED)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcsTP $@ $^

$(BUILD)/fuzz/%-fuzzer: $(BUILD)/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/dperf.a
	$(call say,LD,$@)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(USER_LIBS)

-include $(FUZZED:.o=.d) $(wildcard $(BUILD)/fuzz/tests/fuzz/*.d)
