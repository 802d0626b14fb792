# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 6.12-arm64
source tests/lib/guest.sh

SELFTEST=(tests/selftest/run /run/lab/dperf.ko /run/lab/knowncost.ko)

modules()
{
	/run/busybox grep -oE '^(dperf|knowncost)' /proc/modules
}

unload knowncost
unload dperf
check_status "timed: the selftest passes" 0 "${SELFTEST[@]}"
note "${OUT#*Totals}"
check_match "it speaks KTAP" "$OUT" $'^KTAP version 1\n1..56\n.*ok 56 '
check_equal "it unloads what it has loaded" "$(modules)" ""

# An analysis that books the handler as the deferred completion, and the other way round.
must mkdir "$T/bin"
cat >"$T/bin/dperf-probe" <<-END
	#!/bin/sh
	[ "\$1" = report ] || exec $(command -v dperf-probe) "\$@"
	$(command -v dperf-probe) "\$@" |
		sed '1{s/,irq_ns/,other/; s/,complete_ns/,irq_ns/; s/,other/,complete_ns/}'
END
must chmod +x "$T/bin/dperf-probe"
load_dperf
PATH=$T/bin:$PATH check_status "it fails if a stage is misplaced" 1 "${SELFTEST[@]}"
check_match "timed: and names the stage" "$OUT" $'\nnot ok [0-9]+ 10 us in submit and handler: irq\n'
check_equal "a module that was loaded before stays" "$(modules)" dperf
finish
