# SPDX-License-Identifier: BSD-3-Clause
"""Linux Soft-RoCE in a QEMU guest: a RoCEv2 peer that shares no code with uroce."""
