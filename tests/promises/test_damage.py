"""A managed file that is damaged or gone fails the query, and never changes its answer."""

import os
import random
import shutil
import time
from contextlib import closing

import pytest

import warre
from warre.command.check import run_check
from warre.storage.formats.checksums import BLOCK_SIZE
from warre.storage.fs.filesystem import filesystem_of, list_files
from warre.storage.store import Store

FORMATS = ["PARQUET", "ORC", "AVRO", "TEXTFILE"]
ROWS = """SELECT pos AS n, md5(cast(pos AS STRING)) AS s
    FROM (SELECT posexplode(split(space({}), ' '))) p"""
REPAIR = "MSCK REPAIR TABLE default.t SYNC PARTITIONS"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "warehouse"


def only(folder):
    (path,) = folder.iterdir()
    return path


def flip(path, bit):
    """As a disk does, which leaves the file's time alone."""
    before, data = path.stat(), bytearray(path.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def count(con, table="t"):
    return con.execute(f"SELECT count(n) FROM {table}").fetchall()[0][0]


@pytest.mark.parametrize("stored", FORMATS)
def test_no_flipped_bit_changes_an_answer(con, root, stored):
    con.sql(f"CREATE TABLE t STORED AS {stored} AS {ROWS.format(20_000)}")
    query, path, seeded = (
        "SELECT sum(n), max(s), sum(crc32(s)) FROM t",
        only(root / "t"),
        random.Random(1),
    )
    assert path.stat().st_size > 2 * BLOCK_SIZE
    answer = con.execute(query).fetchall()
    for _ in range(10):
        flip(path, bit := seeded.randrange(8 * path.stat().st_size))
        with pytest.raises(warre.Error, match=f"{path} is damaged.*backup.*{REPAIR}"):
            con.execute(query).fetchall()
        flip(path, bit)
    assert con.execute(query).fetchall() == answer


def test_of_parquet_only_the_columns_that_are_read_are_verified(con, root):
    con.sql(f"CREATE TABLE t AS {ROWS.format(20_000)}")
    path = only(root / "t")
    flip(path, 8 * path.stat().st_size // 2)
    assert count(con) == 20_001
    with pytest.raises(warre.Error, match="is damaged"):
        con.execute("SELECT max(s) FROM t").fetchall()
    flip(path, 8 * (path.stat().st_size - 100))
    os.utime(path)  # so that its footer is read again
    for query in ("SELECT count(*) FROM t", "SELECT max(n) FROM t WHERE n < 0"):
        with pytest.raises(warre.Error, match="do not match their checksum"):
            con.execute(query).fetchall()


def test_a_file_that_was_verified_is_verified_again_once_it_changes(con, root):
    con.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 1 AS n")
    time.sleep(0.03)  # or nothing would be remembered of so new a file
    assert count(con) == 1
    flip(only(root / "t"), 1)
    with pytest.raises(warre.Error, match="is damaged"):
        count(con)


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, 1),
    "folder deleted": lambda path: shutil.rmtree(path.parent),
}


@pytest.fixture
def partitioned(con, root):
    con.sql("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    return only(root / "t/p=1")


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_file_fails_only_the_queries_that_need_it(con, partitioned, loss):
    LOSSES[loss](partitioned)
    for statement in (
        "SELECT count(*) FROM t",
        "DELETE FROM t WHERE n = 2",
        "EXPORT TABLE t TO 'e'",
    ):
        with pytest.raises(warre.Error, match=f"{partitioned} is (missing|damaged).*{REPAIR}"):
            con.execute(statement).fetchall()
    assert count(con, "t WHERE p = 2") == 1
    con.execute("SET warre.bad.files=skip")
    with pytest.warns(match=partitioned.name):
        assert count(con) == 1


@pytest.mark.filterwarnings("ignore:.*goes on without", "ignore:.*is missing")
@pytest.mark.parametrize("loss", ["deleted", "folder deleted"])
@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        (REPAIR, 1),
        ("ALTER TABLE t DROP PARTITION (p = 1); INSERT INTO t VALUES (1, 1)", 2),
        ("INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES (5)", 2),
        ("TRUNCATE TABLE t", 0),
        (
            "DROP TABLE t; CREATE TABLE t (n INT) PARTITIONED BY (p INT);"
            " INSERT INTO t VALUES (1, 1)",
            1,
        ),
        ("ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL' = 'TRUE')", 1),
    ],
)
def test_giving_up_the_rows_ends_the_error(con, partitioned, loss, statement, rows):
    LOSSES[loss](partitioned)
    con.sql(statement)
    assert count(con) == rows


@pytest.mark.parametrize(
    "statements",
    [
        "ALTER TABLE t RENAME TO u",
        "ALTER TABLE t PARTITION (p = 1) RENAME TO PARTITION (p = 7); ALTER TABLE t RENAME TO u",
        "CREATE TABLE u LIKE t; ALTER TABLE u EXCHANGE PARTITION (p = 1) WITH TABLE t",
        "DROP TABLE t; RESTORE TABLE t AS u",
        "TRUNCATE TABLE t; RESTORE TABLE t; ALTER TABLE t RENAME TO u",
        "INSERT INTO t VALUES (3, 3); RESTORE TABLE t AS u",
    ],
)
def test_a_checksum_follows_its_file(con, root, partitioned, statements):
    flip(partitioned, 40)
    con.sql(statements)
    with pytest.raises(warre.Error, match=f"{root}/u/.*{partitioned.name} is damaged.*checksum"):
        count(con, "u")


def test_other_programs_may_add_files_and_take_them_away(con, root):
    con.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 1 AS n")
    (root / "t/mine").write_text("2\n3\n")
    assert count(con) == 3
    con.sql(REPAIR)
    (root / "t/mine").unlink()
    assert count(con) == 1


def test_an_edit_is_accepted_by_the_repair_and_decay_is_not(con, root):
    con.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 1 AS n")
    only(root / "t").write_text("7\n8\n")
    with pytest.warns(match="takes the changed file"):
        con.sql(REPAIR)
    assert count(con) == 2
    flip(only(root / "t"), 0)
    con.sql(REPAIR)
    with pytest.raises(warre.Error, match="is damaged"):
        count(con)


def test_a_loaded_file_is_checked_in_its_new_table_and_not_missed_in_its_old(con, root):
    con.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE u LIKE t")
    con.sql(f"LOAD DATA INPATH '{root}/t' INTO TABLE u")
    assert (count(con), count(con, "u")) == (0, 1)
    only(root / "u").unlink()
    with pytest.raises(warre.Error, match="is missing"):
        count(con, "u")


def test_the_repair_gives_checksums_to_files_that_have_none(con, root):
    con.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 1 AS n")
    with closing(Store(root)) as store:  # as it is after a migration
        store.metastore.backend.run("DELETE FROM checksums")
    assert count(con) == 1
    con.sql(REPAIR)
    flip(only(root / "t"), 1)
    with pytest.raises(warre.Error, match="is damaged"):
        count(con)


def test_the_deep_check_reads_every_file(con, root, partitioned, capsys):
    assert run_check(root, deep=True)
    flip(partitioned, 40)
    (root / "t/p=2/theirs.parquet").write_bytes(b"PAR1 and no more")
    assert run_check(root)
    assert not run_check(root, deep=True)
    report = capsys.readouterr().out
    assert f"{partitioned} is damaged" in report
    assert "theirs.parquet is damaged" in report


def test_an_object_that_has_gone_fails_the_query(con, bucket):
    con.sql(f"CREATE TABLE t LOCATION '{bucket}/t' AS SELECT 1 AS n")
    assert count(con) == 1
    (file,) = list_files(f"{bucket}/t")
    store, key = filesystem_of(file.path).arrow_path(file.path)
    store.delete_file(key)
    with pytest.raises(warre.Error, match=f"{file.path} is missing"):
        count(con)
