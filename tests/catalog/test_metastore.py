import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from support import storage_kit as kit
from warre.catalog import sqlite
from warre.catalog.migrations import MIGRATIONS
from warre.catalog.model import Format, TableColumn
from warre.core.errors import Conflict, SemanticError, StorageError
from warre.core.types.data_types import INT, Field, StructType
from warre.core.types.names import parse_type
from warre.storage.commit.changes.tables import AlterTable
from warre.storage.store import Store


def edit(root, statement):
    with closing(sqlite3.connect(root / ".warre/metastore.db")) as database, database:
        database.execute(statement)


def alter(store, old, **changes):
    new = replace(old, **changes)
    with store.transaction(pytest.fail) as transaction:
        transaction.add(AlterTable(old, new))
    return new


def test_a_definition_comes_back_whole(store):
    nested = parse_type("map<char(2),array<struct<a:decimal(9,2),b c:varchar(3)>>>")
    table = alter(
        store,
        kit.create(store, "t", keys=["hr"]),
        columns=(TableColumn(3, "é", StructType((Field("a:<b>,", nested),)), "it's\n"),),
        format=Format("s", "i", "o", {"field.delim": "\0"}, implicit=True),
        properties={"k": "v"},
        comment="",
    )
    with closing(Store(store.root)) as reopened:
        assert kit.find(reopened, "t") == table


def test_a_column_id_is_never_reused(store):
    table = kit.create(store, "t")
    added = TableColumn(store.metastore.next_column_id(table), "added", INT)
    wider = alter(store, table, columns=(*table.columns, added))
    alter(store, wider, columns=table.columns)
    assert store.metastore.next_column_id(table) == added.id + 1
    with pytest.raises(Conflict):
        alter(store, table, columns=wider.columns)


def test_a_moved_warehouse_uses_its_own_files(store, tmp_path):
    kit.insert(store, kit.create(store, "t", keys=["hr"]), "a 1")
    store.close()
    with closing(Store(store.root.rename(tmp_path / "moved"))) as moved:
        assert kit.rows(moved, kit.find(moved, "t")) == ["a 1"]


def test_a_migration_happens_whole_or_not_at_all(store, monkeypatch):
    table = kit.create(store, "t")
    step = "ALTER TABLE tables ADD COLUMN added TEXT"
    monkeypatch.setattr(sqlite, "MIGRATIONS", (*MIGRATIONS, (step, "nonsense")))
    with pytest.raises(StorageError):
        Store(store.root)
    monkeypatch.setattr(sqlite, "MIGRATIONS", (*MIGRATIONS, (step,)))
    with closing(Store(store.root)) as migrated:
        assert kit.find(migrated, "t") == table
    monkeypatch.undo()
    with pytest.raises(StorageError, match="from a newer Warre"):
        Store(store.root)


def test_a_damaged_metastore_is_named_and_left_alone(store):
    kit.create(store, "t")
    edit(store.root, "UPDATE tables SET definition = '{'")
    with pytest.raises(StorageError, match=r"metastore\.db is damaged"):
        kit.find(store, "t")
    edit(store.root, "PRAGMA application_id = 1")
    with pytest.raises(StorageError, match="another program's"):
        Store(store.root)
    path = store.root / ".warre/metastore.db"
    path.write_text("not a database" * 100)
    with pytest.raises(StorageError, match=r"metastore\.db is damaged"):
        Store(store.root)
    assert path.read_text() == "not a database" * 100


@pytest.mark.parametrize("text", ["", "integral", "array<int", "int>", "char", "decimal(1,2,3)"])
def test_what_is_no_type_is_refused(text):
    with pytest.raises(SemanticError, match="is not a type"):
        parse_type(text)
