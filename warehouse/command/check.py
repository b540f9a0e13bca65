"""`warre check`."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path

from warre.control_characters import visible
from warre.core.errors import StorageError
from warre.display.terminal import write
from warre.storage.address import Address
from warre.storage.fs import filesystem
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.spare_metastore import refuse_lost_state
from warre.storage.store import Store


def run_check(warehouse: Address | Path, deep: bool = False) -> bool:
    """Print each problem and its remedy, and say whether there were none."""
    count = 0
    with closing(open_existing(warehouse, "check")) as store:
        for problem in store.problems(deep):
            count += 1
            say(f"{problem.subject}: {problem.fault}")
            say(f"  To do: {problem.remedy}")
    say(f"{count} problem(s) found" if count else "No problems found")
    return not count


def open_existing(warehouse: Address | Path, purpose: str) -> Store:
    require_warehouse(Address.of(warehouse), purpose)
    return Store(warehouse)


def require_warehouse(address: Address, purpose: str) -> None:
    if filesystem.is_local(address.home):
        refuse_lost_state(Path(address.home))
    if not filesystem.exists(state := f"{address.home}/{STATE_FOLDER}"):
        raise StorageError(f"there is no warehouse to {purpose}: {state} is missing")


def say(line: str) -> None:
    """Print safely, though a file's name may hold a line break or bytes that are not UTF-8."""
    shown = visible(line, keep_layout=False).encode(errors="backslashreplace").decode()
    write(sys.stdout, f"{shown}\n")
