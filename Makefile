# SPDX-License-Identifier: GPL-2.0-only

VERSION = $(shell sed -n 's/^.define[[:space:]]*DPERF_VERSION[[:space:]]*"\(.*\)"/\1/p' \
		kmod/uapi/version.h)

# V=1 shows whole commands, and -s nothing.
Q := $(if $(filter 1,$(V)),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
say = $(if $(SILENT)$(filter 1,$(V)),,@printf '  %-7s %s\n' '$(1)' '$(2)')

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all clean help

all: user ## the tool and the module (KDIR= names the kernel's headers)

include $(sort $(wildcard scripts/make/*.mk))

clean: ## remove what was built, but not the cache of downloads
	$(Q)rm -rf build Module.symvers modules.order .*.cmd .*.o
	$(Q)find kmod \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o -name '*.mod.c' \
		-o -name '.*.cmd' -o -name '.*.d' -o -name modules.order \) -delete

help: ## this list
	@sed -n 's/^\([a-z_-]*\):.*## \(.*\)/\1|\2/p' Makefile scripts/make/*.mk | \
		awk -F'|' '{ printf "  %-16s %s\n", $$1, $$2 }'
