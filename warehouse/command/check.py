"""`warre check`."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path

from warre.control_characters import visible
from warre.core.errors import StorageError
from warre.display.terminal import write
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.store import Store


def run_check(warehouse: Path, deep: bool = False) -> bool:
    """Print each problem and its remedy, and say whether there were none."""
    metastore = warehouse / STATE_FOLDER / "metastore.db"
    if not metastore.exists():
        raise StorageError(f"there is no warehouse to check: {metastore} is missing")
    count = 0
    with closing(Store(warehouse)) as store:
        for problem in store.problems(deep):
            count += 1
            lines = f"{problem.subject}: {problem.fault}", f"  To do: {problem.remedy}"
            write(sys.stdout, "".join(f"{_shown(line)}\n" for line in lines))
    write(sys.stdout, f"{count} problem(s) found\n" if count else "No problems found\n")
    return not count


def _shown(text: str) -> str:
    """Safe to print, though a file's name may hold a line break or bytes that are not UTF-8."""
    return visible(text, keep_layout=False).encode(errors="backslashreplace").decode()
