"""A machine that dies leaves a statement whole or undone, and any other machine finishes it."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from support.interrupted_changes import CHANGES, OLD, SETUP, rows_in_warre
from support.real_processes import COMMIT_POINT, Writer
from warre.storage.fs import filesystem

CASES = [
    *(("disk", change) for change in ("multi-insert", "merge", "rename table", "drop", "restore")),
    ("bucket", "update"),
]
MOVES = ("rename", "copy", "delete")


@pytest.fixture
def interrupt(shared, new_database):
    """Run a change in a new warehouse, on a machine that dies after a step."""
    numbers = iter(range(10**6))

    def interrupt(change, last_step=None):
        warehouse = replace(shared, home=f"{shared.home}-{next(numbers)}", url=new_database())
        with warehouse.connect() as con:
            for statement in SETUP if "gone" in CHANGES[change][0] else SETUP[:4]:
                con.execute(statement)
        with warehouse.new_machine():
            return warehouse, Writer(warehouse.home, CHANGES[change][0], last_step).join().steps

    return interrupt


@pytest.mark.parametrize(("shared", "change"), CASES, indirect=["shared"])
def test_a_kill_at_any_step_leaves_the_old_rows_or_the_new(interrupt, change, postgres, long):
    _, steps = interrupt(change)
    point, chance = steps.index(COMMIT_POINT), random.Random(change)
    moves = [n for n, step in enumerate(steps) if n > point and step in MOVES]
    for last_step in range(len(steps)) if long else (point - 1, chance.choice(moves)):
        warehouse, taken = interrupt(change, last_step)
        postgres.disconnect_all()  # as happens within moments of a death
        if COMMIT_POINT in taken and chance.random() < 1 / 2:  # kill the recovery too
            with warehouse.new_machine():
                Writer(warehouse.home, None, chance.randrange(3, 12)).join()
        with warehouse.new_machine():
            found = rows_in_warre(warehouse.home)
        assert found == (CHANGES[change][1] if COMMIT_POINT in taken else OLD), taken
        assert not warehouse.problems()
        assert not staged_files(warehouse)


def staged_files(warehouse):
    with closing(warehouse.connect()) as con:
        bins = map(filesystem.contents_of, con.session.store.metastore.trash.bin_folders())
        kept = tuple(folder.removeprefix(warehouse.home) for folder in bins)
    hidden = (name for name, file in warehouse.files().items() if name[:2] == "/." and file.size)
    return [name for name in hidden if not name.startswith((*kept, "/.warre/metastore."))]
