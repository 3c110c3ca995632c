# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2154
# This machine's build under conda-forge's newest programs. The tests are in test/conda.

if ! command -v micromamba >/dev/null; then
	[[ ${CI:-} != true ]] || die "there is no micromamba in PATH"
	skip_part "needs micromamba"
fi

export CONDA_PREFIX=$cache/conda

install_newest() {
	[[ ! -f $CONDA_PREFIX/complete ]] || return 0
	rm -rf "$CONDA_PREFIX"
	quietly micromamba create --yes --prefix "$CONDA_PREFIX" --override-channels \
		--channel conda-forge 'rdma-core>=65' 'ucx>=1.22' 'openmpi>=5' 'libfabric>=2' &&
		touch "$CONDA_PREFIX/complete"
}

build_what_is_run() {
	CC=gcc configure "$plain" "${testing[@]}" -Dc_args="$lean" &&
		quietly meson compile -C "$plain" app/uroce/uroce lib/uroce:shared_library \
			uroce-compat verbs_memory
}

mapfile -t packages <test/packages
install_missing "${packages[@]}"
require "conda-forge's packages" install_newest
require "the build" build_what_is_run
pytest_here test/conda
