"""Writers in real processes, for test_crashes.py. Forking keeps hundreds of them quick."""

import itertools
import os
import shutil
import signal
import sys
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from support import storage_kit as kit
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import Conflict
from warre.storage.commit.changes.partitions import MovePartition
from warre.storage.commit.changes.preconditions import RequireUnchanged
from warre.storage.commit.changes.tables import CreateTable, DropTable, MoveTable
from warre.storage.store import Store


def multi_insert(store, transaction):
    kit.stage(transaction, kit.find(store, "t"), ["new 1", "new 3"], overwrite=True)
    kit.stage(transaction, kit.find(store, "u"), ["new"])


def create_as_select(store, transaction):
    table = kit.define(store, "v", keys=["hr"])
    transaction.add(CreateTable(table))
    kit.stage(transaction, table, ["new 1", "new 2"])


def drop_table(store, transaction):
    transaction.add(DropTable(kit.find(store, "t")))


def rename_table(store, transaction):
    table = kit.find(store, "t")
    name = replace(table.name, table="v")
    transaction.add(
        MoveTable(table, replace(table, name=name, location=store.table_location(name)))
    )


def rename_partitions(store, transaction):
    table = kit.find(store, "t")
    transaction.add(MovePartition(table, ("1",), table, ("3",)))
    transaction.add(MovePartition(table, ("2",), table, ("4",)))


def load(store, transaction):
    source = str(store.root / "incoming/foreign")
    transaction.load(kit.find(store, "t"), [source], ("1",), overwrite=True, move=True)


def fork(work, *arguments):
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def die_at(step):
    """Get killed just after the given change to the files or the metastore."""
    steps = itertools.count()

    def counted(call, counts=lambda *_: True):
        def wrapper(*arguments, **options):
            result = call(*arguments, **options)
            if counts(*arguments) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return wrapper

    for name in ("rename", "mkdir", "rmdir", "unlink"):
        setattr(os, name, counted(getattr(os, name)))
    decisive = ("INSERT INTO journal", "COMMIT", "DELETE FROM journal")
    SqliteBackend.run = counted(SqliteBackend.run, lambda _, sql, *rest: sql.startswith(decisive))


def run_until(step, root, statement):
    store = Store(root)
    die_at(step)
    with store.transaction(kit.ignore) as transaction:
        statement(store, transaction)


def open_until(step, root):
    die_at(step)
    Store(root)


def crash(template, copies, statement):
    """Leave a copy of the warehouse for each step at which a writer is killed."""
    for step in itertools.count():
        root = shutil.copytree(template, Path(copies, f"{step:03}"))
        code = exit_code(fork(run_until, step, root, globals()[statement]))
        if code == 0:
            return
        assert code == -signal.SIGKILL
        if step % 3 == 0:  # kill the recovery too
            assert exit_code(fork(open_until, step % 4, root)) in (0, -signal.SIGKILL)


def append(root, writer):
    with closing(Store(root)) as store:
        for n in range(8):
            with store.transaction(kit.ignore) as transaction:
                for name in ("t", "u") if writer % 2 else ("u", "t"):
                    kit.stage(transaction, kit.find(store, name), [f"{writer}-{n} {n % 3}"])


def increment(root):
    with closing(Store(root)) as store:
        counter, done = kit.find(store, "counter"), 0
        while done < 5:
            with store.reading([counter]) as view:
                read = view.files(counter, list, kit.ignore)
                (file,) = read.partitions[0].files
                value = int(Path(file.path).read_text())
            try:
                with store.transaction(kit.ignore) as transaction:
                    transaction.add(RequireUnchanged(read))
                    kit.stage(transaction, counter, [str(value + 1)], overwrite=True)
                done += 1
            except Conflict:
                pass


def compare(root):
    with closing(Store(root)) as store:
        tables = [kit.find(store, "t"), kit.find(store, "u")]
        for _ in range(60):
            with store.reading(tables) as view:
                t, u = (view.files(table, list, kit.ignore).partitions for table in tables)
            assert [len(part.files) for part in t] == [len(part.files) for part in u]


def race(root):
    root = Path(root)
    pids = [fork(append, root, writer) for writer in range(3)]
    pids += [fork(increment, root), fork(increment, root), fork(compare, root)]
    pids += [fork(lambda n: Store(root / "fresh").close(), n) for n in range(4)]
    assert not any([exit_code(pid) for pid in pids])  # noqa: C419 (wait for all of them)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
