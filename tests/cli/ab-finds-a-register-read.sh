# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
# The read is two or three instructions, which no limit on time would notice.
source tests/lib/ktap.sh

LINUX=$(scripts/fetch linux) || exit
must cp -r "$LINUX/drivers/nvme/host" "$T/new"
must patch -s -p1 -d "$T/new" <tests/ab/nvme-register-read.patch

check_status "one more read in NVMe's handler fails" 4 \
	scripts/ab 6.12 "$T/new" --disk nvme --boots 2 --format brief --results "$T/results"
note "$OUT"
note "$ERR"
check_match "on register reads" "$ERR" 'regression: register reads per request[^)]*\(\+1.00 at'
check_match "and the handler is named" "${OUT//$'\n'/ }" 'Register reads rose most in nvme_irq: 1.00 more'
finish
