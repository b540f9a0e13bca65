"""A metastore that is lost, damaged or moved is never taken for an empty one."""

import shutil
from contextlib import closing

import pytest

import warre
from warre.command.backup import run_recover
from warre.core.errors import StorageError
from warre.storage.store import Store


@pytest.fixture
def root(tmp_path):
    with warre.connect(tmp_path / "warehouse") as con:
        con.sql(
            "CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)"
        )
        con.sql("INSERT OVERWRITE TABLE t PARTITION (p = 2) VALUES (5)")
        con.sql("CREATE VIEW v AS SELECT n FROM t")
    return tmp_path / "warehouse"


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"noise" * 1000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_it_is_refused_and_then_recovered(root, loss):
    LOSSES[loss](root / ".warre/metastore.db")
    for _ in range(2):
        with pytest.raises(warre.Error, match="warre recover"):
            warre.connect(root)
    assert run_recover(root)
    with warre.connect(root) as con:
        assert con.execute("SELECT sum(n) FROM v").fetchall() == [(6,)]
    assert any(root.glob(".warre/metastore.db.damaged-*[0-9]")) == (loss != "deleted")


def test_tables_with_no_state_folder_are_not_a_new_warehouse(root):
    shutil.rmtree(root / ".warre")
    for _ in range(2):
        with pytest.raises(warre.Error, match=r"\.warre is missing, although Warre wrote"):
            warre.connect(root)
    assert run_recover(root)
    with warre.connect(root) as con:
        con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); MSCK REPAIR TABLE t")
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(6,)]


def test_a_folder_above_a_warehouse_may_be_a_new_one(root):
    with warre.connect(root.parent) as con:
        assert con.execute("SHOW TABLES").fetchall() == []


def test_damage_does_not_pass_into_the_spare(root):
    with closing(Store(root)) as store:
        store.metastore.backend.run("UPDATE tables SET definition = '{'")
    assert run_recover(root)
    with warre.connect(root) as con:
        assert con.execute("SELECT sum(n) FROM v").fetchall() == [(6,)]


def test_a_sound_one_is_not_replaced(root):
    with pytest.raises(StorageError, match="is sound"):
        run_recover(root)


@pytest.mark.parametrize("statement", ["SELECT count(*) FROM t", "INSERT INTO t VALUES (3, 3)"])
def test_a_warehouse_that_moves_under_a_connection_fails_it(root, tmp_path, statement):
    with warre.connect(root) as con:
        con.execute("SELECT * FROM t").fetchall()
        root.rename(tmp_path / "moved")
        with pytest.raises(warre.Error, match="was moved, deleted or replaced"):
            con.execute(statement).fetchall()
    assert not root.exists()
    with warre.connect(tmp_path / "moved") as con:
        assert con.execute("SELECT count(*) FROM t").fetchall() == [(2,)]
