# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12-arm64
# ports: 6.12-arm64
# tags: slow
# make: fixture-reports
# The x86-64 host has reported on the same captures already.
source tests/lib/guest.sh

must tests/fixtures/report-all "$T/reports"
check_json "$T/reports/arm64.dperf.json" "one capture is from arm64" \
	'(.environment.architecture | equals("aarch64")), .request.stages.device.mean_ns > 0'
check_json "$T/reports/sweep-2000.dperf.json" "the others are from x86-64" \
	'.environment.architecture | equals("x86_64")'
for report in build/fixture-reports/*.json; do
	check "${report##*/} is the same, byte for byte" diff "$report" "$T/reports/${report##*/}"
done
finish
