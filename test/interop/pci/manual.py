# SPDX-License-Identifier: BSD-3-Clause
"""The steps of "Setting up a NIC" in doc/links.md, made to fit the guest."""

import re
from pathlib import Path

from pci.guest import NICS

USER = "nobody"
NIC = NICS["vmxnet3"]

_page = (Path(__file__).parents[3] / "doc/links.md").read_text()
_section = _page.partition("### Setting up a NIC")[2].partition("\n#")[0]
_blocks: list[str] = re.findall(r"^```\w+\n(.*?)\n```$", _section, re.MULTILINE | re.DOTALL)
KERNEL_ARGUMENTS, _binding, ADMITTING, _trying = (
    block.replace("0000:3b:00.0", NIC.id).replace("alice", USER) for block in _blocks)
EXPORT, DOCTOR, PERFTEST = _trying.splitlines()
# All at once, since the binding script takes seconds to start there.
BINDING = _binding.replace(NIC.id, " ".join(nic.id for nic in NICS.values()))
