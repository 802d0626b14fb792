# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 7200
# A dozen commits to block/ in Debian's Linux 6.12, of which the sixth does not build and the ninth
# takes 3% more of all CPU. The trees have fixed paths, so that a second run need not build them again.
# shellcheck disable=SC2016
source tests/lib/ktap.sh

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
LINUX=$(scripts/fetch linux) || exit
TREES=${LINUX%/*}/bisection CONFIG=config=$PWD/tests/ab/nvme-only.config

in_tree()
{
	env -C "$TREES/linux" "$@"
}

# The trees' files are links to the cache's, so they must be replaced and never written to.
rm -rf "$TREES"
must mkdir "$TREES"
must cp -al "$LINUX" "$TREES/linux"
# Some releases do not link without TCP/IP, which takes minutes to compile.
must in_tree sed -i '$a void __weak __reqsk_free(struct request_sock *req) { }' net/core/request_sock.c
must in_tree git init -q
for commit in {1..12}; do
	case $commit in
	6) must in_tree sed -i '$a #error not yet' block/blk-core.c ;;
	7) must in_tree sed -i '/#error not yet/d' block/blk-core.c ;;
	9) must in_tree patch -s -p1 <tests/ab/slower-block-layer.patch ;;
	*) must in_tree sed -i "\$a /* $commit */" block/blk-core.c ;;
	esac
	must in_tree git add -f block
	must in_tree git commit -qm "commit $commit"
	((commit > 1)) || must cp -al "$TREES"/{linux,good}
done
must in_tree git bisect start HEAD HEAD~11 >/dev/null

check_status "git bisect run ends" 0 in_tree git bisect run "$PWD/scripts/ab" {../good,.}:"$CONFIG" \
	--disk nvme --bisect --format brief --results "$PWD/build/results/bisection" -- --sizes 4k
note "$OUT"
check_equal "at the slower commit" "$(in_tree git log -1 --format=%s bisect/bad)" "commit 9"
check_match "the one that does not build is skipped" "$(in_tree git bisect log)" 'skip: [^ ]* commit 6'
check_equal "the good side is measured once" "$(grep -c 'measuring old, boot 1' <<<"$ERR")" 1
check_match "the layer is named" "${OUT//$'\n'/ }" 'layer that rose most is block:'
check_match "and the function" "${OUT//$'\n'/ }" '(changed|rose) most is submit_bio_noacct:'
rm -rf "$TREES"
finish
