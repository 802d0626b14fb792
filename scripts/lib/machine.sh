# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# The virtual machine without its disks, from the options of scripts/lab.

declare -A IOMMU_ARGUMENTS=(
	[off]="intel_iommu=off"
	[passthrough]="intel_iommu=on iommu.passthrough=1"
	[lazy]="intel_iommu=on iommu.passthrough=0 iommu.strict=0"
	[strict]="intel_iommu=on iommu.passthrough=0 iommu.strict=1"
	[swiotlb]="intel_iommu=off swiotlb=force"
)

# Inside another hypervisor KVM may be there and still hang, or be slower than emulation.
kvm_is_usable()
{
	! grep -qw hypervisor /proc/cpuinfo && [[ $(uname -m) == x86_64 ]] &&
		{ : <>/dev/kvm; } 2>/dev/null
}

# Sets accel to what QEMU calls it. By default an emulated guest's CPUs take turns, since QEMU has
# a fault when they run in parallel: see console.sh.
choose_accelerator()
{
	[[ ! $count_registers || $accel == mttcg ]] || accel=tcg
	if [[ $clock != real ]]; then
		accel=tcg
	elif [[ $accel == mttcg ]]; then
		accel=tcg,thread=multi
	elif [[ $arch == x86_64 ]] && { [[ $accel == kvm ]] || { [[ ! $accel ]] && kvm_is_usable; }; }
	then
		accel=kvm
	else
		accel=tcg,thread=single
	fi
}

# Each board_ARCH function adds to MACHINE and to the kernel's $cmdline.
board_x86_64()
{
	cmdline+=" console=ttyS0 reboot=t no_timer_check"
	if [[ $accel == kvm ]]; then
		MACHINE+=(-cpu host)
	else
		# A CPU that claims fast string instructions makes the kernel copy and clear with
		# "rep movsb" and "rep stosb", of which QEMU counts each byte as an instruction.
		# Five-level paging only slows the emulator down.
		MACHINE+=(-cpu "max,-erms,-fsrm,-fsrs,-fzrm,-fsrc,-la57")
		cmdline+=" tsc=reliable"
	fi
	[[ $clock == real ]] || cmdline+=" tsc_early_khz=1000000"

	if [[ $iommu ]]; then
		# Every mode gets the same machine. Its firmware lists the devices behind the IOMMU
		# at boot, so a snapshot without the disks is of no use.
		MACHINE+=(-machine "q35,sata=off" -device "intel-iommu,intremap=off")
		cmdline+=" ${IOMMU_ARGUMENTS[$iommu]}"
		cold=1
	else
		MACHINE+=(-machine pc)
	fi
}

# The CPU is that of many boards, with a counter that ticks once a nanosecond. As on x86, the kernel
# stays at its own address; moving it would turn page-table isolation on.
board_aarch64()
{
	MACHINE+=(-machine "virt,gic-version=3" -cpu "cortex-a72,cntfrq=1000000000")
	cmdline+=" console=ttyAMA0 nokaslr"
}

# Sets MACHINE: the part of QEMU's arguments that a snapshot depends on.
describe_machine()
{
	local share=local,security_model=none,multidevs=remap shift=0
	local cmdline="loglevel=5 panic=-1 oops=panic log_buf_len=1M"

	# An emulated CPU takes long over these checks, and an overloaded host fails them.
	cmdline+=" cryptomgr.notests nowatchdog rcupdate.rcu_cpu_stall_timeout=120"
	choose_accelerator
	if [[ $clock == real ]]; then
		MACHINE=(-smp "${cpus:-2}")
	else
		[[ $clock != *:* ]] || shift=${clock#*:}
		MACHINE=(-smp "${cpus:-1}" -icount "shift=$shift,sleep=off")
		# Debian's kernels clear all memory that they allocate. That takes 700 instructions
		# a page here, where a real CPU would use one that clears whole cache lines.
		cmdline+=" init_on_alloc=0"
	fi
	"board_$arch"
	MACHINE+=(-accel "$accel" -m "$memory" -nodefaults -no-user-config -no-reboot
		  -display none -kernel "$KERNEL_DIR/vmlinux" -initrd initrd -append "$cmdline$append"
		  -virtfs "$share,mount_tag=host,path=/,readonly=on"
		  -virtfs "$share,mount_tag=job,path=job,readonly=on"
		  -virtfs "$share,mount_tag=results,path=results"
		  -device virtio-serial-pci
		  -chardev "file,id=console,path=console,append=on" -serial chardev:console)
}
