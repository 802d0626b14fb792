# SPDX-License-Identifier: GPL-2.0-only

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
EXAMPLEDIR ?= $(PREFIX)/share/dperf
INSTALL ?= install

# DKMS looks nowhere else, whatever the prefix.
DKMS_SOURCE = $(DESTDIR)/usr/src/dperf-$(VERSION)
MODULE_FOLDER := updates/dperf

.PHONY: install modules_install dkms-source dkms-install dkms-uninstall uninstall deb

install: user ## the tool, its man page, completion and service (PREFIX, DESTDIR)
	$(INSTALL) -D -m 755 $(BUILD)/dperf-probe "$(DESTDIR)$(BINDIR)/dperf-probe"
	$(INSTALL) -D -m 644 docs/dperf-probe.8 "$(DESTDIR)$(MANDIR)/man8/dperf-probe.8"
	$(INSTALL) -D -m 644 scripts/dperf-probe.bash "$(DESTDIR)$(COMPLETIONDIR)/dperf-probe"
	$(INSTALL) -D -m 644 scripts/dperf-alerts.yml "$(DESTDIR)$(EXAMPLEDIR)/alerts.yml"
	sed 's|@BINDIR@|$(BINDIR)|' scripts/dperf-watch.service | \
		$(INSTALL) -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/dperf-watch.service"

# kbuild runs depmod only if it finds System.map, which header packages leave out.
modules_install: module ## dperf.ko, for the one kernel that KDIR names
	$(Q)$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH="$(DESTDIR)" \
		INSTALL_MOD_DIR=$(MODULE_FOLDER) DEPMOD=true modules_install
	$(if $(DESTDIR),,depmod "$$(modinfo -F vermagic kmod/dperf.ko | cut -d' ' -f1)")

dkms-source:
	$(Q)for file in $(patsubst kmod/%,%,$(call sources_in,kmod)); do \
		$(INSTALL) -D -m 644 kmod/$$file "$(DKMS_SOURCE)/$$file" || exit; \
	done
	$(Q)sed 's/#MODULE_VERSION#/$(VERSION)/' scripts/dkms.conf >"$(DKMS_SOURCE)/dkms.conf"

dkms-install: ## the module's source, which DKMS builds for this kernel and for each new one
	@test -n "$(DESTDIR)" || command -v dkms >/dev/null || { \
		echo "There is no dkms on the PATH. Install it, and run this as root." >&2; exit 1; }
	@test -n "$(DESTDIR)" || ! dpkg-query -S $(DKMS_SOURCE) >/dev/null 2>&1 || { \
		echo "The package dperf-dkms is installed. Remove it first." >&2; exit 1; }
	$(Q)$(MAKE) dkms-uninstall
	$(Q)$(MAKE) dkms-source
	$(if $(DESTDIR),,dkms install dperf/$(VERSION))

# Every version, so that an older one is not left to come back with the next kernel.
dkms-uninstall:
	$(Q)for source in "$(DESTDIR)"/usr/src/dperf-[0-9]*; do \
		test -e "$$source/dkms.conf" -a -e "$$source/Kbuild" -a ! -e "$$source/.git" || continue; \
		if test -z "$(DESTDIR)" && dpkg-query -S "$$source" >/dev/null 2>&1; then \
			echo "$$source belongs to a package, so it stays." >&2; continue; \
		fi; \
		module=dperf/$${source##*/dperf-}; \
		test -n "$(DESTDIR)" -o ! -d /var/lib/dkms/$$module || dkms remove --all $$module || exit; \
		rm -r "$$source" || exit; \
	done

uninstall: dkms-uninstall ## undo install, modules_install and dkms-install
	rm -f "$(DESTDIR)$(BINDIR)/dperf-probe" "$(DESTDIR)$(MANDIR)/man8/dperf-probe.8" \
		"$(DESTDIR)$(COMPLETIONDIR)/dperf-probe" "$(DESTDIR)$(EXAMPLEDIR)/alerts.yml" \
		"$(DESTDIR)$(UNITDIR)/dperf-watch.service"
	$(Q)rmdir "$(DESTDIR)$(EXAMPLEDIR)" 2>/dev/null || true
	$(Q)for folder in "$(DESTDIR)"/lib/modules/*/$(MODULE_FOLDER); do \
		test -d "$$folder" || continue; \
		rm -r "$$folder" || exit; \
		test -n "$(DESTDIR)" || depmod "$$(basename "$${folder%/$(MODULE_FOLDER)}")"; \
	done

deb: ## the packages dperf-probe and dperf-dkms, in build/deb
	$(Q)scripts/setup build deb
	$(Q)scripts/debian/build $(VERSION) $(BUILD)/deb
