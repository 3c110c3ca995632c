# SPDX-License-Identifier: BSD-3-Clause
"""The programs in examples/, as the tree builds them."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "examples").glob("*.c"))
OUTPUTS = {
    "cm_echo": "echo/2 was refused: only echo/1 is spoken here\n"
               "echo/1 came back with: Hello by address and port\n",
    "event_server": "wake up: WAKE UP\nand again: AND AGAIN\n",
    "memory_window":
        "The second WRITE was refused, and the owner holds: private borrowed private\n",
    "own_port": "Frames of our own protocol: 2\n"
                "Payloads sent in place from ordinary pages: 16, copied: 0\n"
                "Threads that uroce started: 0\nMbufs still out: 0\n",
    "rdma_write": "The target now holds: Hello over RDMA\n",
    "ud_multicast": "".join(f"Member {i} got: Hello, group\n" for i in range(3)),
}
# The refused WRITE fails the QP at each end.
LOGS = {"memory_window": r"(uroce: QP .* refused access.*\n){2}"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_needs_no_argument_or_privilege_and_leaves_no_socket(host, build, name):
    become_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    # The build folder may be closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(build / "lib/liburoce.so.0", folder)
        program = shutil.copy(build / "examples" / name, folder)
        process = host.start(*([] if os.geteuid() else become_nobody), program,
                             env={"LD_LIBRARY_PATH": folder})
        assert process.finish() == OUTPUTS[name]
    assert re.fullmatch(LOGS.get(name, ""), process.stderr)
    assert not Path(f"/tmp/uroce-example-{process.pid}").exists()
