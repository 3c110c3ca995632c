# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Debian 13: the README's first command on a bare system, then the C tests and rdma-core's suite.
need_root
require "a bare Debian 13" debian_root debian13 trixie
# The tests reuse its objects, so it gets their flags.
require "perf/quickstart" online_in_root env UROCE_BUILD=/build \
	CFLAGS="-Werror -g1 -I/src/test/tools/lean" perf/quickstart
require "the tests' packages" install_in_root ibverbs-providers iproute2 libcmocka-dev \
	python3-pytest python3-pyverbs infiniband-diags ibverbs-utils perftest
in_root meson configure /build -Dtests=true -Dsuites=unit,sim
require "the tests' build" quietly in_root ninja -C /build -k 0 --quiet
meson_in_root /build --suite unit --suite sim
pytest_in_root /build test/dropin/test_rdma_core.py test/dropin/test_files.py
pytest_in_root /build test/net/test_perftest_stock.py
