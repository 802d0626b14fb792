# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 900
source tests/lib/ktap.sh

# module NAME BODY: a folder with a module whose init function is BODY.
module()
{
	mkdir "$T/$1"
	cat >"$T/$1/$1.c" <<-END
		#include <linux/module.h>
		static int __init start(void) { $2 }
		module_init(start);
		MODULE_LICENSE("GPL");
	END
}

# refuses NAME STATUS MESSAGE ARGUMENT...
refuses()
{
	check_status "$1" "$2" scripts/ab --results "$T/results" "${@:4}"
	check_match "$1: the reason is given" "$ERR" "$3"
}

module broken 'return undeclared;'
module unwilling 'pr_err("not today\n"); return -ENODEV;'
module idle 'return 0;'

refuses "a missing folder" 2 'neither a folder nor' "$T"/{idle,none} --disk virtio
refuses "an unknown kernel" 2 "no kernel '0.1'" 0.1 6.12 --disk virtio
refuses "no disk" 2 '--disk needs' "$T"/{idle,idle}
refuses "an unknown metric" 2 'not one of: driver' "$T"/{idle,idle} --disk virtio --fail-above x=1
refuses "an unknown option of sweep" 2 'frobnicate' "$T"/{idle,idle} --disk virtio -- --frobnicate
refuses "a build that fails" 1 "$T/broken/broken.c:2:.*undeclared.*does not build" \
	"$T"/{broken,idle} --disk virtio
refuses "a module that does not load" 1 'No such device.*not today' "$T"/{unwilling,idle} --disk virtio
refuses "a module that does not serve the disk" 1 'serves the virtio disk. These do: virtio_blk' \
	"$T"/{idle,idle} --disk virtio
refuses "a set-up that fails" 1 'set-up command failed' 6.12 6.12 --disk virtio --old-setup false
refuses "a load that fails" 1 'not today.*could not be measured' 6.12 6.12 --disk virtio \
	--load 'echo not today >&2; false'
refuses "a bisection with one folder" 255 'OLD must be a copy' "$T"/{idle,idle} --disk virtio --bisect
refuses "a bisection whose good side fails" 255 'does not build' "$T"/{broken,idle} --disk virtio --bisect
finish
