# SPDX-License-Identifier: GPL-2.0-only

KSELFTEST_DIR ?= $(BUILD)/kselftest
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*.c)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(wildcard tests/unit/support/*.c))
SANITIZED := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out user/cli/main.c,$(USER_SOURCES)))
TEST_CPPFLAGS = -Itests/unit -isystem $(KSELFTEST_DIR)

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(BUILD)/kselftest/kselftest_harness.h:
	@mkdir -p $(BUILD)
	$(Q)dir=$$(scripts/fetch kernel-tools) && ln -sfn "$$dir" $(@D)

$(BUILD)/sanitized/user/%.o: user/%.c | libraries
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(filter $(BUILD)/sanitized/user/report/%,$(SANITIZED)): $(EMBEDDED)

# The harness's macros shadow their own variables and compare whatever they are given.
$(BUILD)/sanitized/tests/%.o: tests/%.c | libraries $(KSELFTEST_DIR)/kselftest_harness.h
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(TEST_CPPFLAGS) $(USER_CFLAGS) $(SANITIZE) -O0 \
		-Wno-shadow -Wno-sign-compare -Wno-missing-prototypes -MMD -MP -c -o $@ $<

$(BUILD)/sanitized/dperf.a: $(SANITIZED) $(UNIT_SUPPORT)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcsTP $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/sanitized/%.o $(BUILD)/sanitized/dperf.a
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include $(SANITIZED:.o=.d) $(UNIT_SUPPORT:.o=.d) \
	 $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/sanitized/%.d)
