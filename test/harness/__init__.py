# SPDX-License-Identifier: BSD-3-Clause
"""What the Python tests share. test/conftest.py offers it as fixtures."""
