# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# How a guest gets as far as its job. Booting takes an emulated CPU ten seconds, so it is done once
# for each kernel and machine, and later guests resume from a snapshot. The snapshot has no disks:
# a resumed guest finds its own by scanning the PCI bus again.

SNAPSHOTS_KEPT=32

declare -A OPTION_OF_DRIVER=(
	[ahci]=SATA_AHCI [ata_piix]=ATA_PIIX [mmc_block]=MMC_BLOCK [nvme]=BLK_DEV_NVME
	[sd_mod]=BLK_DEV_SD [sdhci_pci]=MMC_SDHCI_PCI [sym53c8xx]=SCSI_SYM53C8XX_2 [uas]=USB_UAS
	[ufshcd_pci]=SCSI_UFSHCD_PCI [usb_storage]=USB_STORAGE [virtio_blk]=VIRTIO_BLK
	[virtio_scsi]=SCSI_VIRTIO [xhci_pci]=USB_XHCI_PCI
)

check_drivers()
{
	local driver option lacking=''

	for driver in "${DRIVERS[@]}"; do
		option=CONFIG_${OPTION_OF_DRIVER[$driver]}
		grep -qx "$option=[ym]" "$KERNEL_DIR/build/.config" ||
			[[ "$lacking " == *" $option "* ]] || lacking+=" $option"
	done
	[[ ! $lacking ]] || die "this kernel has no driver for those disks: it lacks$lacking"
}

make_initramfs()
{
	local root=$RUN/initramfs file order=10

	mkdir -p "$root"/{bin,modules,tmp}
	cp "$GUEST_ROOT/bin/busybox" "$root/bin/"
	cp "$TOP/scripts/guest/init" "$root/"
	modprobe -C /dev/null -d "$KERNEL_DIR" -S "$(<"$KERNEL_DIR/release")" --show-depends \
		-a virtio_pci virtio_console 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
			cp "$file" "$root/modules/$((order++)).ko"
		done
	(cd "$root" && find . | busybox cpio -o -H newc -R 0:0 2>/dev/null) >"$RUN/initrd"
}

# Types into QEMU's monitor, whose migrate command returns when it is done.
save_when_booted()
{
	until grep -qs "^lab: booted" "$RUN/console"; do
		echo || return 0
		sleep 0.2
	done
	echo "migrate_set_parameter max-bandwidth 10G"
	echo "migrate \"exec:cat >state\""
	echo "info migrate"
	echo quit
}

take_snapshot()
{
	save_when_booted | env -C "$RUN" timeout --foreground 600 "$EMULATOR" \
		"${MACHINE[@]}" -serial null -monitor stdio \
		-device virtserialport,nr=1 -device virtserialport,nr=2 \
		-device virtserialport,nr=3 >"$RUN/monitor" || true
	grep -q "Migration status: completed" "$RUN/monitor" || {
		tail -n 60 "$RUN/console" >&2
		die "the guest did not boot"
	}
	mv "$RUN"/{state,console} .
}

# Prints the folder of the snapshot for MACHINE, which also holds the console output up to then.
snapshot()
{
	local key folder

	key=$({
		echo "${MACHINE[@]}"
		cat "$TOP/scripts/guest/init"
		stat -Lc '%s %Y' "$KERNEL_DIR/vmlinux" "$EMULATOR"
		grep -m1 'model name' /proc/cpuinfo || true
	} | sha256sum)
	folder=$(cached "snapshots/${key::16}" take_snapshot)
	touch "$folder"
	find "$CACHE/snapshots" -mindepth 1 -maxdepth 1 -type d -printf '%T@ %p\n' | sort -rn |
		tail -n +$((SNAPSHOTS_KEPT + 1)) | cut -d' ' -f2- | xargs -rd'\n' rm -rf
	echo "$folder"
}

boot_afresh()
{
	local late

	for late in "${LATE_DEVICES[@]}"; do
		QEMU+=(-device "$late")
	done
}

resume_from_snapshot()
{
	local folder state

	folder=$(snapshot) || exit 125
	cp "$folder/console" "$RUN/"
	exec {state}<"$folder/state"
	mkfifo "$RUN"/monitor.{in,out}
	QEMU+=(-incoming "file:/dev/fd/$state" -S -monitor pipe:monitor)
}

# release_guest PID: once that QEMU has loaded the snapshot, adds the late devices and lets it run.
release_guest()
{
	local to from part reply=

	exec {to}<>"$RUN/monitor.in" {from}<>"$RUN/monitor.out"
	until [[ $reply == *"VM status: paused"$'\r'* ]]; do
		reply=
		echo "info status" >&"$to"
		until [[ $reply == *"VM status"*$'\r'* ]]; do
			kill -0 "$1" 2>/dev/null || return 0
			read -rt 0.2 -u "$from" part || true
			reply+=$part
		done
	done
	((${#LATE_DEVICES[@]} == 0)) || printf 'device_add %s\n' "${LATE_DEVICES[@]}" >&"$to"
	printf '%s\n' "${LATE_COMMANDS[@]}" cont >&"$to"
}
