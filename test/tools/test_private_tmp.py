# SPDX-License-Identifier: BSD-3-Clause
"""Tests see nothing that others have left in /tmp, and leave nothing there themselves."""

import sys
import tempfile
from pathlib import Path

import pytest

INSIDE = """
import subprocess, sys
from harness.private_tmp import private_tmp

with private_tmp([sys.argv[1]]) as is_private:
    print(is_private, flush=True)
    subprocess.run(["sh", "-ec", 'ls -A /tmp; echo built >"$1"; echo >"$2"', "sh", *sys.argv[1:]])
"""


def test_only_what_is_needed_is_shared_with_the_machine(host, own_tmp):
    if not own_tmp:
        pytest.skip("needs mount namespaces")
    with (tempfile.TemporaryDirectory(dir="/tmp") as build,
          tempfile.NamedTemporaryFile(dir="/tmp") as leftover):
        product = Path(build, "product")
        output = host.run(sys.executable, "-c", INSIDE, product, leftover.name,
                          cwd=Path(__file__).parents[1])
        assert output.split() == ["True", Path(build).name]
        assert product.read_text() == "built\n" and not leftover.read()
