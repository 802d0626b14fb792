# SPDX-License-Identifier: GPL-2.0-only
# In this sweep of QEMU's virtio disk, every interrupt struck inside the submit routine.
source tests/lib/ktap.sh

said='[.warnings[] | select(.code == "interrupted_submits").message]'

check_status "the capture opens" 0 dperf-probe report --json tests/fixtures/interrupted-submits.dperf
echo "$OUT" >"$T/early.json"
check_json "$T/early.json" "it says that driver CPU is too high for every request" \
	"$said"' | map(startswith("for 100% of the requests")) | equals([true])'

check_status "another sweep opens" 0 dperf-probe report --json tests/fixtures/format-2/sweep.dperf
echo "$OUT" >"$T/usual.json"
check_json "$T/usual.json" "and says nothing of it" "$said | equals([])"
finish
