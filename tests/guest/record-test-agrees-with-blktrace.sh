# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk ide,ahci,nvme,virtio,ncr
# guest on 5.10: --disk ahci,nvme
# guest on 6.12-arm64: --disk nvme,virtio
# tags: main everywhere
# ports: 5.10 6.12-arm64
# timeout: 400
source tests/lib/guest.sh

# measure NAME DISK ARGUMENT...: appends the result, with blktrace's counts, to $T/all.
measure()
{
	blktrace_start "$2"
	must probe_json "$T/$1.json" run --no-log --scale 0.02 --repeat 2 -o "$T/last.dperf" \
		"${@:3}"
	blktrace_stop
	echo "${comma-}{\"name\": \"$1\", \"requests\": $BLKTRACE_REQUESTS," \
		"\"bytes\": $BLKTRACE_BYTES, \"run\": $(<"$T/$1.json")}" >>"$T/all"
	comma=,
	# A trial's bytes are those of its transfers, and ext4 pads one that ends a file to a block.
	[[ $1 == *ext4 ]] && padding=512 || padding=0
	checks+=("$1: requests and bytes are blktrace's"
		 ".[] | select(.name == \"$1\") | .run as {\$capture, \$trials} |
		  (.requests | equals(\$capture.requests + \$capture.trial_requests)),
		  (.bytes - \$capture.bytes - (\$trials.bytes // 0) |
		   between(0; (\$trials.transfers // 0) * $padding))")
}

load_dperf
declare -A DRIVER=([ide]=ata_piix [ahci]=ahci [nvme]=nvme [virtio]=virtio_blk [ncr]=sym53c8xx)
checks=() drivers=''
echo "[" >"$T/all"
for type in $LAB_DISKS; do
	disk=/dev/lab/$type
	drivers+=" ${DRIVER[$type]} ${DRIVER[$type]}"
	# Without --force, the search for signatures would add reads before the capture starts.
	measure "$type-raw" "$disk" --overwrite --force "$disk"

	# Nor may the file system read its bitmaps, or commit its journal, outside the capture.
	must mkfs.ext4 -q -F -E nodiscard,lazy_journal_init=1 "$disk" 32M
	must mkdir -p "$T/mnt"
	options=noinit_itable,commit=600
	[[ $LAB_KERNEL == 5.10 ]] || options+=,no_prefetch_block_bitmaps
	# On Linux 7.3, Debian 12's blktrace gets no events for FUA writes, as NVMe's commits are.
	[[ $LAB_KERNEL/$type != latest/nvme ]] || options+=,barrier=0
	must mount -o "$options" "$disk" "$T/mnt"
	: >"$T/mnt/first"
	must sync -f "$T/mnt"
	measure "$type-ext4" "$disk" "$T/mnt"
	must umount "$T/mnt"
done
echo "]" >>"$T/all"

check_json "$T/all" "${checks[@]}" \
	"each driver is named" \
	"[.[].run.environment.disks[0].driver] | join(\" \") | equals(\"${drivers# }\")" \
	"nothing is lost or unmatched" '.[] | .name as $name | .run.capture |
		[$name, .lost_events, .unmatched_requests] | equals([$name, 0, 0])' \
	"each record is written and read once a repeat" '.[].run.call.total.count | equals(512)' \
	"every read comes from the disk" '.[].run.disk_read_share | equals(1)'

must dperf-probe report --json "$T/last.dperf" >"$T/report.json" 2>/dev/null
check "report prints the JSON that the run did" cmp "$T/$type-ext4.json" "$T/report.json"
finish
