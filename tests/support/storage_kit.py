"""Tables of one-line files, written and read through the Store alone."""

import os
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from warre.catalog.model import Format, Table, TableColumn, TableKind, TableName
from warre.core.types.data_types import INT, STRING
from warre.storage.commit.changes.tables import CreateTable, DropTable
from warre.storage.interface.sink import StagedFile
from warre.storage.store import Store

FORMAT = Format("serde", "input", "output")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "warehouse")) as opened:
        yield opened


def define(store, name, *, keys=(), external=False, location=None, database="default"):
    """A key named `hr` is an INT, and any other a STRING."""
    table_name = TableName(database, name)
    return Table(
        id=uuid.uuid4().hex,
        name=table_name,
        kind=TableKind.EXTERNAL if external else TableKind.MANAGED,
        columns=(TableColumn(1, "line", STRING),),
        partition_columns=tuple(
            TableColumn(n, key, INT if key == "hr" else STRING) for n, key in enumerate(keys, 2)
        ),
        location=str(location or store.table_location(table_name)),
        format=FORMAT,
    )


def create(store, name, **options):
    table = define(store, name, **options)
    with store.transaction(ignore) as transaction:
        transaction.add(CreateTable(table))
    return table


def find(store, name):
    return store.metastore.table(TableName("default", name))


def stage(transaction, table, rows, *, overwrite=False, static=()):
    """Each row is a file's text, then its partition's values, with spaces between."""
    folder = transaction.staging_folder(table)
    files = []
    for text, *values in map(str.split, rows):
        path = Path(folder, uuid.uuid4().hex)
        path.write_text(text)
        files.append(StagedFile(str(path), tuple(values), 1))
    transaction.publish(table, files, static, overwrite)


def insert(store, table, *rows, **options):
    warnings = []
    with store.transaction(warnings.append) as transaction:
        stage(transaction, table, rows, **options)
    return warnings


def drop(store, table, purge=False):
    warnings = []
    with store.transaction(warnings.append) as transaction:
        transaction.add(DropTable(table, purge))
    return warnings


def ignore(warning):
    pass


def listed(store, table, warn=ignore):
    with store.reading([table]) as view:
        return view.files(table, list, warn)


def rows(store, table, warn=ignore):
    return sorted(
        " ".join([Path(file.path).read_text(), *map(str, part.partition.values)])
        for part in listed(store, table, warn).partitions
        for file in part.files
    )


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def texts(folder):
    """What another program finds in a folder, hidden files included."""
    walk = os.walk(folder, followlinks=True)
    return sorted(Path(top, name).read_text() for top, _, names in walk for name in names)


def trashed(store):
    return texts(store.root / ".warre/trash")
