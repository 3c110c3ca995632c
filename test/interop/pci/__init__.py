# SPDX-License-Identifier: BSD-3-Clause
"""The pci link, on emulated NICs in a QEMU guest."""
