# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 5400
# scripts/ab on Debian's virtio_blk, with each patch in tests/ab. KERNELS=6.1 runs it on that kernel.
source tests/lib/ktap.sh

# ab NAME STATUS NEW [OPTION]...
ab()
{
	check_status "$kernel: $1" "$2" scripts/ab "$old" "$3" --kernel "$kernel" --disk virtio \
		--results "build/results/ab-$kernel/${3##*/}" "${@:4}"
	note "$OUT"
}

# planted PATCH REGRESSED SPARED FUNCTION: the gate names the first metric, and not the second.
planted()
{
	cp -r "$old" "$T/$kernel/$1"
	must patch -s -p1 -d "$T/$kernel/$1" <"tests/ab/$1.patch"
	ab "$1 fails" 4 "$T/$kernel/$1" --format brief
	check_match "$kernel: $1 is found in $2" "$ERR" "regression: $2"
	check_equal "$kernel: and not in $3" "$(grep "regression: $3" <<<"$ERR")" ""
	check_match "$kernel: the guilty function comes first" "${OUT//$'\n'/ }" "(changed|rose) most is ($4)[,:]"
}

must scripts/setup ab
for kernel in ${KERNELS:-6.12}; do
	old=$T/$kernel/unchanged
	mkdir -p "$old"
	must cp "$(scripts/fetch virtio-blk "$kernel")/virtio_blk.c" "$old"

	TIMEFORMAT="# $kernel: that took %0U s of user and %0S s of system time"
	{ time ab "the unchanged driver passes" 0 "$old"; } 2>&1
	check_match "$kernel: and nothing differs" "$OUT" 'Nothing else differs.*no clear difference'
	check_match "$kernel: no function is named" "$OUT" 'No.function.s.self.time.differs'
	check_equal "$kernel: the disk's time is left out" "$(grep 'device\|throughput' <<<"$OUT")" ""
	check_equal "$kernel: the source folder stays clean" "$(ls -A "$old")" virtio_blk.c

	planted slower-submit "CPU in submit" "cost per page" virtblk_prep_rq
	planted extra-walk "cost per page" "CPU in irq" virtblk_prep_rq
	planted allocation-in-handler "CPU in irq" "CPU in submit" "[a-z_]*(alloc|kfree)[a-z_]*"
	planted lost-batching "submits per request" "cost per page" "virtio_queue_rqs?"
done
finish
