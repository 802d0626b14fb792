# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# An apt of our own in ./apt: any Debian release and architecture, no root, nothing installed.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# apt_mirror SUFFIX: where this machine gets its Debian release with that suffix.
apt_mirror()
{
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v want="^(bookworm|trixie|forky|sid|(old)*stable)$1\$" \
			'$1 ~ want && !seen++ { print $2 }'
}

# mirror_of SUITE. A root fresh from debootstrap lists no security archive, which Debian keeps
# beside the main one.
mirror_of()
{
	local main security

	main=${DPERF_MIRROR:-$(apt_mirror '')}
	security=${DPERF_SECURITY_MIRROR:-$(apt_mirror -security)}
	case $1 in
	*-security) echo "${security:-${main:+${main%/}-security}}" ;;
	*) echo "$main" ;;
	esac
}

# apt_open ARCH[,ARCH] SUITE...
apt_open()
{
	local arch=$1 suite mirror
	shift

	command -v apt-get >/dev/null || die "the lab needs apt-get to download Debian's kernels"
	mkdir -p apt/{lists,archives}/partial apt/none
	: >apt/status
	for suite; do
		mirror=$(mirror_of "$suite")
		[[ $mirror ]] || die "apt knows no Debian mirror: set DPERF_MIRROR"
		echo "deb [signed-by=$KEYRING] $mirror $suite main"
	done >apt/sources.list
	APT=(-o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status="$PWD/apt/status"
	     -o Dir::Cache="$PWD/apt" -o Dir::Cache::pkgcache=pkgcache.bin
	     -o Dir::Etc::SourceList="$PWD/apt/sources.list"
	     -o Dir::Etc::SourceParts="$PWD/apt/none" -o Dir::Etc::PreferencesParts="$PWD/apt/none"
	     -o APT::Architecture="${arch%,*}" -o APT::Architectures="$arch"
	     -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 -o Acquire::Retries=3
	     -o Acquire::Languages=none)
	# Without the machine's hooks, which expect root and its own lists.
	printf '#clear APT::Update::Post-Invoke%s;\n' '' -Success >apt/apt.conf
	APT+=(-c "$PWD/apt/apt.conf")
	apt-get "${APT[@]}" -qq --error-on=any update ||
		die "cannot read Debian's $*: DPERF_MIRROR and DPERF_SECURITY_MIRROR name other mirrors"
}

# apt_depends PACKAGE PATTERN: the direct dependencies that match.
apt_depends()
{
	apt-cache "${APT[@]}" depends "$1" | awk -v want="$2" '$1 ~ /Depends:/ && $2 ~ want { print $2 }'
}

# apt_get PACKAGE...: downloads just these.
apt_get()
{
	(cd apt/archives && apt-get "${APT[@]}" -qq download "$@")
}

# apt_get_closure PACKAGE...: downloads these and all that they depend on.
apt_get_closure()
{
	apt-get "${APT[@]}" -qq --download-only --no-install-recommends install "$@" >/dev/null
}

# apt_unpack FOLDER: unpacks what was downloaded.
apt_unpack()
{
	local deb

	for deb in apt/archives/*.deb; do
		dpkg-deb -x "$deb" "$1"
		rm "$deb"
	done
}

# use_unpacked_libraries PATH...: points the programs there at the libraries in ./root, the C library
# included. That takes neither root nor the user namespaces that containers often lack.
use_unpacked_libraries()
{
	local libs=$PWD/root/usr/lib/x86_64-linux-gnu:$PWD/root/lib/x86_64-linux-gnu loader program

	loader=$(find "$PWD/root" -type f -path '*/x86_64-linux-gnu/ld-*.so*')
	find "$@" -type f -executable | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --force-rpath --set-rpath "$libs" "$program"
		patchelf --set-interpreter "$loader" "$program"
	done
}
