# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# The lab's controllers. Each disk_TYPE function adds QEMU devices for one disk and names the
# guest's drivers. It is given:
#   $drive    the properties that every disk needs
#   $bus      an id for the controller
#   $unit     how many disks that controller has already
#   $mark     what the guest knows the disk by: the serial number in $drive, unless it is changed

# The default machine. The others have a PCI Express bus, to which no device can be added late.
is_i440fx()
{
	[[ $arch == x86_64 && ! $iommu ]]
}

device()
{
	QEMU+=(-device "$1")
}

# QEMU refuses to load a snapshot into a machine with an NVMe or UAS device, so those come after it.
late_device()
{
	LATE_DEVICES+=("$1")
}

controller()
{
	((unit)) || device "$1,id=$bus"
}

scsi_disk()
{
	device "scsi-hd,bus=$bus.0,scsi-id=$unit,$drive"
}

# For a disk without a serial number: the guest knows it by its controller's PCI address.
controller_in_own_slot()
{
	local slot

	printf -v slot %02x $((0x1e - ${#DISK_NAMES[@]}))
	device "$1,id=$bus,addr=$slot"
	mark=0000:00:$slot.0
}

# A virtio device bypasses the kernel's DMA mapping unless it is told not to.
virtio()
{
	echo "$1${iommu:+,disable-legacy=on,iommu_platform=on}"
}

# The machine's own PIIX3: a "controller" is one of its two channels.
disk_ide()
{
	is_i440fx || die_usage "there is no IDE controller with --iommu, or on arm64"
	device "ide-hd,bus=ide.$((${bus##*-} - 1)),unit=$unit,$drive"
	DRIVERS+=(ata_piix sd_mod)
}

disk_ahci()
{
	controller ahci
	device "ide-hd,bus=$bus.$unit,$drive"
	DRIVERS+=(ahci sd_mod)
}

# nvme_multipath Y|N: QEMU puts every controller in a subsystem that could have several, so it is
# the guest's driver that decides, for all of its disks, whether they get a multipath head.
nvme_multipath()
{
	[[ ${NVME_MULTIPATH:=$1} == "$1" ]] ||
		die_usage "nvme-multipath cannot be in one guest with other kinds of NVMe disk"
	MODULE_OPTIONS+=("nvme_core multipath=$1")
}

disk_nvme()
{
	is_i440fx || cold=1
	nvme_multipath N
	late_device "nvme,$drive${1-}"
	DRIVERS+=(nvme)
}

disk_nvme4k()
{
	disk_nvme ,logical_block_size=4096,physical_block_size=4096
}

# A namespace that is added late stays invisible, so this one needs a real boot.
disk_nvme-multipath()
{
	cold=1
	nvme_multipath Y
	device "nvme-subsys,id=$bus-subsys,nqn=$bus"
	late_device "nvme,id=$bus,subsys=$bus-subsys,${drive#*,}"
	late_device "nvme-ns,bus=$bus,shared=on,${drive%,*}"
	DRIVERS+=(nvme)
}

disk_virtio()
{
	device "$(virtio virtio-blk-pci),$drive"
	DRIVERS+=(virtio_blk)
}

disk_virtio-scsi()
{
	controller "$(virtio virtio-scsi-pci)"
	scsi_disk
	DRIVERS+=(virtio_scsi sd_mod)
}

disk_ncr()
{
	[[ ! $iommu =~ lazy|strict ]] || die_usage "QEMU's NCR controller fails behind an IOMMU"
	controller lsi53c895a
	scsi_disk
	DRIVERS+=(sym53c8xx sd_mod)
}

disk_usb()
{
	controller qemu-xhci
	device "usb-storage,bus=$bus.0,$drive"
	DRIVERS+=(xhci_pci usb_storage sd_mod)
}

disk_uas()
{
	controller qemu-xhci
	late_device "usb-uas,id=$bus-$unit,bus=$bus.0,${drive#*,}"
	late_device "scsi-hd,bus=$bus-$unit.0,scsi-id=0,lun=0,$drive"
	LATE_COMMANDS+=("qom-set $bus-$unit attached true")
	DRIVERS+=(xhci_pci uas sd_mod)
}

disk_sd()
{
	local bytes root=pcie.0

	! is_i440fx || root=pci.0
	bytes=$(numfmt --from=iec "${size^^}") || die_usage "bad size '$size'"
	((!(bytes & (bytes - 1)))) || die_usage "an SD card's size must be a power of two"
	controller_in_own_slot sdhci-pci
	device "sd-card,bus=$root/$bus/sd-bus,${drive%,*}"
	DRIVERS+=(sdhci_pci mmc_block)
}

# QEMU can neither load a snapshot beside this controller nor add its disk later.
disk_ufs()
{
	cold=1
	controller_in_own_slot "ufs,${drive#*,}"
	device "ufs-lu,bus=$bus,${drive%,*}"
	DRIVERS+=(ufshcd_pci sd_mod)
}

declare -A DISKS_OF_TYPE=() CONTROLLERS_OF_TYPE=() DISKS_ON_BUS=()
DISK_NAMES=()
DISK_MARKS=()
DRIVERS=()
LATE_DEVICES=()
LATE_COMMANDS=()
MODULE_OPTIONS=()
NVME_MULTIPATH=

# add_disk TYPE[:OPTION]...
add_disk()
{
	local options option type name bus unit drive mark backing
	local index=${#DISK_NAMES[@]} size=1G shared=0 latency=

	IFS=: read -ra options <<<"$1"
	type=${options[0]-}
	declare -F "disk_$type" >/dev/null || die_usage "no disk of type '$type'"
	for option in "${options[@]:1}"; do
		case $option in
		size=*) size=${option#*=} ;;
		latency=*) latency=${option#*=} ;;
		shared) shared=1 ;;
		*) die_usage "no disk option '$option'" ;;
		esac
	done

	name=$type
	((++DISKS_OF_TYPE[$type] == 1)) || name+=-${DISKS_OF_TYPE[$type]}
	if ((shared)); then
		[[ $name != "$type" && ! $type =~ ^(nvme.*|virtio|sd|ufs)$ ]] ||
			die_usage "'$1' has no controller to share"
	else
		((++CONTROLLERS_OF_TYPE[$type]))
	fi
	bus=$type-${CONTROLLERS_OF_TYPE[$type]}
	unit=${DISKS_ON_BUS[$bus]-0}
	DISKS_ON_BUS[$bus]=$((unit + 1))

	if [[ $latency ]]; then
		backing=driver=null-co,size=$size,latency-ns=$latency,read-zeroes=on
	else
		truncate -s "$size" "$RUN/$name.img" || die_usage "bad size in '$1'"
		backing=file=$name.img,format=raw,cache=unsafe
	fi
	QEMU+=(-drive "if=none,id=disk$index,$backing")
	mark=labdisk${index}x
	drive=drive=disk$index,serial=$mark
	"disk_$type"
	DISK_NAMES+=("$name")
	DISK_MARKS+=("$name=$mark")
}
