# SPDX-License-Identifier: BSD-3-Clause
"""Programs built for the stored ABI run on today's library."""

import platform
import re
import shutil

import pytest

import abi
from harness.needs import need_program

MAP, CQ, QP = "uroce.map", "include/uroce/cq.h", "include/uroce/qp.h"
NEW_CONSTANT = QP, r"(UROCE_QP_CAP = .*?\n)", r"\1UROCE_QP_LATER = 1 << 30,\n"


@pytest.fixture(autouse=True)
def libabigail():
    need_program("abidiff", "abigail-tools")
    if platform.machine() != "x86_64":
        pytest.skip("the stored ABI is that of x86-64")


@pytest.fixture
def breaks_after(tmp_path):
    """Takes edits, each a file, a pattern and its replacement, and makes them in a copy."""
    def plant(*edits):
        shutil.copytree(abi.LIB / "include", tmp_path / "include")
        shutil.copy(abi.LIB / MAP, tmp_path)
        for name, pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, (tmp_path / name).read_text(), count=1,
                                  flags=re.DOTALL)
            assert count
            (tmp_path / name).write_text(text)
        return abi.breaks(tmp_path, tmp_path)
    return plant


def append(header, struct, field):
    return header, rf"(struct {struct} {{.*?)\n}};", rf"\1\n{field}\n}};"


def test_nothing_stored_is_broken(tmp_path):
    assert abi.breaks(abi.LIB, tmp_path) == ""


def test_stand_in_has_the_symbols_and_versions_of_the_library(host, build, tmp_path):
    def functions(library):
        return re.findall(r" T (\S+)", host.run("nm", "--dynamic", "--defined-only", library))
    real = functions(build / "lib/liburoce.so")
    assert "uroce_post_send@@UROCE_0.1" in real
    assert functions(abi.build_stand_in(abi.LIB, tmp_path)) == real


def test_additions_pass(breaks_after):
    assert breaks_after(append(CQ, "uroce_cq_init_attr", "uint64_t later;"),
                        append(QP, "uroce_qp_attr", "uint8_t later;"),
                        NEW_CONSTANT,
                        (QP, r"\nint uroce_query_qp", r"\nint uroce_later(void);\g<0>"),
                        (MAP, r"\Z", "UROCE_9.0 { global: uroce_later; };")) == ""


@pytest.mark.parametrize("named, edits", {
    "uroce_resize_cq": [(MAP, r"\turoce_resize_cq;", "")],
    "uroce_qp_num": [(MAP, r"\turoce_qp_num;", ""), (MAP, r"\Z", "UROCE_9.0 { uroce_qp_num; };")],
    "uroce_query_qp": [(QP, r"(int uroce_query_qp\(.*?)unsigned int mask", r"\1uint64_t mask")],
    "uroce_wc": [append(CQ, "uroce_wc", "uint64_t later;")],
    "uroce_open_attr": [("include/uroce/device.h", r"\tenum uroce_mode mode;", r"int first;\g<0>")],
    "uroce_port_attr": [("include/uroce/device.h", r"uint16_t vlan_id", "uint8_t vlan_id")],
    "send_cq": [(QP, r"send_cq;(.*?)recv_cq;", r"recv_cq;\1send_cq;"),
                append(QP, "uroce_qp_init_attr", "uint64_t later;")],
    "UROCE_CQ_SINGLE_THREAD": [(CQ, r"(UROCE_CQ_SINGLE_THREAD = 1 <<) 0", r"\1 7")],
    "UROCE_QP_CAP": [NEW_CONSTANT, (QP, r"(UROCE_QP_CAP = 1 <<) \d+", r"\1 29")],
}.items(), ids=["removal", "new version", "signature", "fixed struct grows", "insertion",
                "narrower field", "swap beside growth", "constant", "constant beside a new one"])
def test_planted_break_is_named(breaks_after, named, edits):
    assert named in breaks_after(*edits)
