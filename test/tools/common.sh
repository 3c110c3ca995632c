# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What test/run, test/lint and perf/quickstart share. Source it from the top of the tree.

die() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 2
}

heading() {
	printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
}

# Shows a command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	return 1
}

# install_missing PACKAGE...
install_missing() {
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -y)

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian, so nothing is installed. It needs the equivalents of: $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>&1) =~ ^installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	if ((EUID)); then
		command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	heading "Installing ${missing[*]}"
	quietly "${apt[@]}" update || echo "Going on with the package lists that are here." >&2
	quietly "${apt[@]}" -o DPkg::Lock::Timeout=120 install --no-install-recommends "${missing[@]}" ||
		die "apt-get could not install the packages; its reason is above"
}

# configure FOLDER [MESON-OPTION...]; the options count only for a new folder.
configure() {
	[[ -f $1/build.ninja ]] || quietly meson setup "$@"
}

# If it names any suites, only their programs are built: `meson test` knows them, and here runs none.
only_suites=()

build() {
	configure "$@" || return
	if ((${#only_suites[@]})); then
		quietly meson test -C "$1" "${only_suites[@]/#/--suite=}" --wrapper true
	else
		quietly ninja -C "$1" -k 0 --quiet
	fi
}

# test/run and test/lint use the same builds, which between them try both compilers.
plain=$(realpath -m "${UROCE_BUILD:-build-test}")
sanitized=$plain-sanitized
threaded=$plain-threads

# Both flags save a good part of the time: -g1 is enough for stack traces, and the folder's header
# explains itself. meson splits c_args as a shell would.
lean="-g1 -I${PWD@Q}/test/tools/lean"
testing=(-Dtests=true -Dwerror=true -Ddebug=false)
# b_lundef: clang leaves the sanitizers' run time out of a shared library.
sanitizing=("${testing[@]}" -Doptimization=1 -Db_lundef=false)

build_plain() {
	CC=gcc build "$plain" "${testing[@]}" -Dc_args="$lean"
}

build_sanitized() {
	CC=clang build "$sanitized" "${sanitizing[@]}" -Db_sanitize=address,undefined \
		-Dc_args="$lean -fno-sanitize-recover=all"
}

build_threads() {
	local only_suites=(threads)

	CC=clang build "$threaded" "${sanitizing[@]}" -Db_sanitize=thread -Dc_args="$lean"
}
