# SPDX-License-Identifier: GPL-2.0-only
# What the lab does with a kernel's folder before it boots it. The tree here is a stand-in, whose
# Makefile takes kbuild's goals and builds in no time.
source tests/lib/ktap.sh

export DPERF_CACHE=$T/cache DPERF_NO_SETUP=1
tree=$T/linux
mkdir -p "$tree/block"
touch "$tree/Kconfig"
echo first >"$tree/block/blk-mq.c"
cat >"$tree/Makefile" <<'END'
allnoconfig:
	grep -v -e '=n$$' -e UNKNOWN $(KCONFIG_ALLCONFIG) >$(O)/.config
	echo CONFIG_$(if $(filter arm64,$(ARCH)),ARM64,X86_64)=y >>$(O)/.config
vmlinux Image:
	mkdir -p $(O)/arch/arm64/boot $(O)/include/config
	tee $(O)/vmlinux $(O)/arch/arm64/boot/Image <block/blk-mq.c >/dev/null
	echo 9.9.9 >$(O)/include/config/kernel.release
	echo $@ >>$(O)/builds
modules:
	cd $(O) && touch Module.symvers modules.order modules.builtin modules.builtin.modinfo
END

state_of()
{
	find "$1" -printf '%p %s %T@\n' | sort
}

before=$(state_of "$tree")
check_status "a bare tree is built" 0 scripts/fetch kernel "$tree"
kernel=$OUT
objects=$(echo "$DPERF_CACHE"/built/linux-*)
check_equal "the lab has its kernel" "$(cat "$kernel"/{vmlinux,release})" $'first\n9.9.9'
check_equal "the tree is as it was" "$(state_of "$tree")" "$before"
must scripts/fetch kernel "$tree/../linux/"
check_equal "it is not built again, under any spelling" "$(<"$objects/builds")" vmlinux

echo second >"$tree/block/blk-mq.c"
touch -r "$kernel/.complete" -d '+1 second' "$tree/block/blk-mq.c"
must scripts/fetch kernel "$tree"
check_equal "a change to a file is built" "$(<"$kernel/vmlinux")" second

check_status "it is built for arm64 too" 0 scripts/fetch kernel "$tree:arm64"
check_match "into another folder" "$OUT" '-arm64$'
check_match "whose modules are cross-compiled" "$(<"$OUT/build/Makefile")" ARCH=arm64

printf '%s\n' CONFIG_MINE=m '# CONFIG_KPROBES is not set' >"$T/mine.config"
check_status "a fragment can be added" 0 scripts/fetch kernel-config "$tree:config=$T/mine.config"
check_equal "and has the last word" "$(grep -E '_(MINE|KPROBES)=' "$OUT")" CONFIG_MINE=m
echo CONFIG_UNKNOWN=y >>"$T/mine.config"
check_status "an option of it must take" 1 scripts/fetch kernel "$tree:config=$T/mine.config"
check_match "or else it is named" "$ERR" 'did not take.*: CONFIG_UNKNOWN=y$'

built=$T/built
must cp -r "$objects" "$built"
before=$(state_of "$built")
check_status "a build folder is taken" 0 scripts/fetch kernel "$built"
check_equal "with its kernel" "$(<"$OUT/vmlinux")" second
check_equal "as it is" "$(state_of "$built")" "$before"
check_status "it cannot be configured" 2 scripts/fetch kernel "$built:clang"

sed -i '/BLK_DEV_NVME/d; /SATA_AHCI/d' "$built/.config"
check_status "a disk needs its driver" 1 scripts/lab --no-build --kernel "$built" \
	--disk nvme,virtio,ahci -- true
check_match "whose option is named" "$ERR" 'lacks CONFIG_BLK_DEV_NVME CONFIG_SATA_AHCI$'

must cp -r "$built" "$T/poor"
sed -i '/_9P_FS=/d; /_DEVTMPFS=/d; s/OVERLAY_FS=m/OVERLAY_FS=y/' "$T/poor/.config"
echo CONFIG_MODULE_SIG_FORCE=y >>"$T/poor/.config"
check_status "a kernel that lacks what the lab needs is refused" 1 scripts/fetch kernel "$T/poor"
check_match "with the options" "$ERR" \
	'without: CONFIG_DEVTMPFS=y CONFIG_MODULE_SIG_FORCE=n CONFIG_9P_FS=m$'

must cp -r "$built" "$T/unbuilt"
rm "$T/unbuilt/vmlinux"
check_status "so is one that is only configured" 1 scripts/fetch kernel "$T/unbuilt"
check_match "with the cure" "$ERR" 'has no vmlinux: run make there'
check_status "and a folder that holds no kernel" 2 scripts/fetch kernel "$T/cache"
check_status "and one that is not there" 2 scripts/fetch kernel "$T/none"
finish
