# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 5400
# Changes to drivers of Debian's Linux 6.12 that move work rather than add it.
source tests/lib/ktap.sh

# changed FOLDER PATCH: leaves a copy of that folder of the kernel, with the patch, in $T/PATCH.
changed()
{
	must cp -r "$LINUX/$1" "$T/$2"
	must patch -s -p1 -d "$T/$2" <"tests/ab/$2.patch"
}

# ab NAME STATUS ARGUMENT...: leaves the conclusion in $SAID.
ab()
{
	check_status "$1" "$2" scripts/ab --no-functions --format json --results "$T/results" "${@:3}"
	SAID=$(jq -r .conclusion <<<"$OUT")
	note "$SAID"
}

LINUX=$(scripts/fetch linux) || exit

changed drivers/ufs/core ufs-threaded-handler
ab "UFS with a threaded handler fails" 4 "$LINUX/drivers/ufs/core" "$T/ufs-threaded-handler" --disk ufs
check_match "on all CPU, at depth 1" "$ERR" 'regression: all CPU per transfer[^)]*depth 1\)'
check_match "although its hard handler is shorter" "$SAID" 'time in hard handlers is shorter'
check_match "the thread's wake-up and its work are what rose" "$SAID" \
	'layer that rose most is (wakeup|driver):[^:]* depth 1\.'

changed drivers/nvme/host nvme-unbatched-completions
ab "NVMe without batches of completions fails" 4 6.12 "$T/nvme-unbatched-completions" --disk nvme
check_match "on all CPU, at depth 16" "$ERR" 'regression: all CPU per transfer[^)]*depth 16\)'
check_match "in the upper layers' callbacks" "$SAID" 'layer that rose most is completion:[^:]* depth 16\.'

changed drivers/nvme/host nvme-no-queue-rqs
ab "NVMe's queue_rqs is a trade" 4 "$T/nvme-no-queue-rqs" 6.12 --disk nvme
check_match "of driver CPU for fewer submit calls" "$SAID" \
	'^There are gains and losses[^:]*: driver CPU per request is dearer.*submits per request are lower at depth 16'
finish
