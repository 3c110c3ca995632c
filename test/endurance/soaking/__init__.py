# SPDX-License-Identifier: BSD-3-Clause
"""The driver behind test/soak."""
