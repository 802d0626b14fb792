# SPDX-License-Identifier: GPL-2.0-only

BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif

LIBRARIES := libnl-genl-3.0 json-c smartcols blkid mount liburing libxxhash
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wno-format-nonliteral \
	    -Wmissing-prototypes -Wstrict-prototypes -Wno-missing-field-initializers \
	    $(if $(WERROR),-Werror)

# Asked for once, on first use: a goal may install the libraries before it compiles.
library_cflags = $(eval library_cflags := \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))$(library_cflags)
USER_CPPFLAGS = -Iuser -Ikmod -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(library_cflags) $(CPPFLAGS)
# A fused multiply-add rounds differently, and a capture is to give the same figures everywhere.
USER_CFLAGS = -std=gnu11 -pthread -fno-plt -ffp-contract=off $(WARNINGS) $(CFLAGS)
USER_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lcsv -lm $(LDLIBS)

USER_SOURCES := $(sort $(wildcard user/*/*.c user/*/*/*.c))
USER_OBJECTS := $(USER_SOURCES:%.c=$(BUILD)/%.o)
EMBEDDED := $(wildcard user/report/html/*)

.PHONY: user module module-if-possible libraries

all: $(if $(filter file,$(origin KDIR)),module-if-possible,module)

user: $(BUILD)/dperf-probe ## build/dperf-probe alone, which needs no kernel headers

$(BUILD)/dperf-probe: $(USER_OBJECTS)
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/user/%.o: user/%.c | libraries
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -MMD -MP -c -o $@ $<

# The compiler's dependency files do not list what .incbin reads.
$(filter $(BUILD)/user/report/%,$(USER_OBJECTS)): $(EMBEDDED)

libraries:
	@test "$$(echo __SIZEOF_POINTER__ | $(CC) $(CFLAGS) -E -P -)" != 4 || { \
		echo "dperf needs a 64-bit target, and $(CC) builds for a 32-bit one." >&2; exit 1; }
	@$(PKG_CONFIG) --exists --print-errors $(LIBRARIES) || { \
		echo "The tool needs pkg-config and the headers of: $(LIBRARIES)."; \
		echo "'scripts/setup build' installs them, or lists them where there is no apt."; \
		exit 1; } >&2

NO_HEADERS = there are no kernel headers in $(KDIR). Install them (on Debian: \
	linux-headers-$$(uname -r)) or set KDIR. 'make demo' needs neither.

module: ## kmod/dperf.ko alone
	@test -e $(KDIR)/Makefile || { echo "Cannot build dperf.ko: $(NO_HEADERS)" >&2; exit 1; }
	$(Q)$(MAKE) -C $(KDIR) M=$(CURDIR) modules

module-if-possible: user
	$(Q)if test -e $(KDIR)/Makefile; then $(MAKE) module; else \
		echo "Built the tool but not dperf.ko: $(NO_HEADERS)" >&2; fi

-include $(USER_OBJECTS:.o=.d)
