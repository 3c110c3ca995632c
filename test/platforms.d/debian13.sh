# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
need_root
require "a fresh Debian 13" debian_root debian13 trixie
