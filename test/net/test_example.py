# SPDX-License-Identifier: BSD-3-Clause
"""The programs in examples/, as the tree builds them."""

import os
import shutil
import tempfile
from pathlib import Path


def test_rdma_write_needs_no_argument_or_privilege_and_leaves_no_socket(host, build):
    become_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    # The build folder may be closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(build / "lib/liburoce.so.0", folder)
        program = shutil.copy(build / "examples/rdma_write", folder)
        process = host.start(*([] if os.geteuid() else become_nobody), program,
                             env={"LD_LIBRARY_PATH": folder})
        assert process.finish() == "The target now holds: Hello over RDMA\n"
    assert process.stderr == ""
    assert not Path(f"/tmp/uroce-example-{process.pid}").exists()
