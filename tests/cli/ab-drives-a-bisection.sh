# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
# A dozen commits to virtio_blk, of which the sixth does not build and the ninth is slower.
source tests/lib/ktap.sh

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
repository=$T/driver source=$T/driver/virtio_blk.c

must scripts/setup ab
must git init -q "$repository"
must cp "$(scripts/fetch virtio-blk 6.12)/virtio_blk.c" "$source"
for commit in {1..12}; do
	case $commit in
	6) echo '#error not yet' >>"$source" ;;
	7) sed -i '/#error not yet/d' "$source" ;;
	9) must patch -s -p1 -d "$repository" <tests/ab/extra-walk.patch ;;
	*) echo "/* $commit */" >>"$source" ;;
	esac
	must git -C "$repository" add virtio_blk.c
	must git -C "$repository" commit -qm "commit $commit"
done
must git -C "$repository" worktree add -q --detach "$T/good" HEAD~11
must git -C "$repository" bisect start HEAD HEAD~11 >/dev/null

check_status "git bisect run ends" 0 git -C "$repository" bisect run \
	"$PWD/scripts/ab" "$T/good" . --disk virtio --bisect --format brief --results "$T/results"
note "$(git -C "$repository" bisect log | grep '^#')"
check_equal "at the slower commit" "$(git -C "$repository" log -1 --format=%s bisect/bad)" "commit 9"
check_match "the one that does not build is skipped" "$(git -C "$repository" bisect log)" \
	'skip: [^ ]* commit 6'
check_equal "the good side is measured once" "$(grep -c 'measuring old, boot 1' <<<"$ERR")" 1
check_match "the function is named" "$OUT" 'changed most is virtblk_prep_rq'
finish
