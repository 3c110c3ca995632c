# SPDX-License-Identifier: BSD-3-Clause
"""results.json, which has the latest record of each row."""

import json
from collections.abc import Iterable
from pathlib import Path

from comparison.rows import Record

FILE_NAME = "results.json"

Records = dict[str, Record]  # by the row's name


def load(folder: Path) -> Records:
    """Raises ValueError for a file that is not ours."""
    if not (folder / FILE_NAME).exists():
        return {}
    try:
        stored = json.loads((folder / FILE_NAME).read_text())
        return {name: row | {"setting": stored["settings"][row["setting"]]}
                for name, row in stored["rows"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(f"{folder / FILE_NAME} is damaged, or not perf/compare's") from None


def in_order(records: Records, order: Iterable[str]) -> Records:
    """Drops the rows that no longer exist."""
    return {name: records[name] for name in order if name in records}


def save(folder: Path, records: Records) -> None:
    """Rows that were measured together share one entry of `settings`."""
    settings = []
    for record in records.values():
        if record["setting"] not in settings:
            settings.append(record["setting"])
    rows = {name: record | {"setting": settings.index(record["setting"])}
            for name, record in records.items()}
    # An interrupted run must not take the earlier rows with it.
    draft = folder / f"{FILE_NAME}.new"
    draft.write_text(json.dumps({"settings": settings, "rows": rows}, indent=1) + "\n")
    draft.replace(folder / FILE_NAME)
