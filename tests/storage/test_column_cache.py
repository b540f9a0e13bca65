"""Decoded columns stay in memory between statements, and never change an answer."""

import os
import random
import time

import polars as pl
import pytest

import warre
from support.scans import counted
from warre.core.column_cache import COLUMN_CACHE
from warre.core.context import MemoryBudget

HITS = "bytes from the cache"
SUM = "SELECT sum(n) FROM t"
NUMBERS = "(SELECT explode(sequence(1, {})) AS n) numbers"


@pytest.fixture(autouse=True)
def empty_cache():
    COLUMN_CACHE.shrink_to(0)


def settle():
    time.sleep(0.03)  # a file is cached only after the tick of the clock in which it changed


def fill(con, query=SUM):
    settle()
    for _ in range(2):
        con.sql(query).fetchall()


@pytest.fixture(params=["PARQUET", "ORC"])
def format(request):
    return request.param


@pytest.fixture
def table(con, format):
    con.sql(f"CREATE TABLE t STORED AS {format} AS SELECT n, -n m FROM {NUMBERS.format(100_000)}")
    settle()


def test_a_column_is_kept_by_the_second_statement_that_reads_it(con, table):
    con.sql("SELECT count(*) FROM t a JOIN t b ON a.n = b.n + 1").fetchall()
    assert COLUMN_CACHE.size == 0
    assert counted(con, SUM, HITS) == 0
    assert counted(con, SUM, HITS) > 0
    assert counted(con, "SELECT sum(m) FROM t", HITS) == 0


def test_the_setting_turns_it_off(con, table):
    con.sql("SET warre.cache=off")
    fill(con)
    assert COLUMN_CACHE.size == 0
    con.sql("SET warre.cache=on")
    fill(con)
    con.sql("SET warre.cache=off")
    assert counted(con, SUM, HITS) == 0


def test_a_limit_decodes_no_more_than_it_needs(con, table):
    fill(con, "SELECT * FROM t LIMIT 3")
    assert COLUMN_CACHE.size == 0


def test_it_gives_way_to_a_statement(con, table):
    fill(con)
    size = COLUMN_CACHE.size
    memory = MemoryBudget(size + 10, cache=COLUMN_CACHE)
    assert memory.try_reserve(10)
    assert COLUMN_CACHE.size == size > 0
    assert memory.try_reserve(size)
    assert COLUMN_CACHE.size == 0


def test_it_stays_within_the_budget(con, table):
    fill(con)
    con.sql("SET warre.memory=900KB")
    fill(con)
    assert COLUMN_CACHE.size <= 300 << 10


def test_a_file_rewritten_with_its_old_size_and_time_is_read_again(con, tmp_path):
    path = tmp_path / "rows.parquet"
    pl.DataFrame({"n": [1, 2]}).write_parquet(path, compression="uncompressed")
    con.sql(f"CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '{path}'")
    fill(con)
    assert counted(con, SUM, HITS) > 0
    before = path.stat()
    path.write_bytes(
        path.read_bytes().replace((2).to_bytes(8, "little"), (7).to_bytes(8, "little"))
    )
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert con.sql(SUM).fetchall() == [(8,)]


def test_damage_to_a_cached_file_is_found(con, table, tmp_path):
    fill(con)
    (path,) = (tmp_path / "warehouse/t").iterdir()
    with path.open("r+b") as stream:
        stream.seek(100)
        stream.write(b"damage")
    with pytest.raises(warre.Error, match="is damaged"):
        con.sql(SUM).fetchall()


def test_no_history_of_changes_makes_an_answer_differ(con, format):
    rng = random.Random(format)
    con.sql(
        f"""CREATE TABLE t (n INT, text STRING, moment TIMESTAMP, tags MAP<STRING,ARRAY<INT>>)
        PARTITIONED BY (part STRING) STORED AS {format}"""
    )
    rows = f"""SELECT n, if(n % 7 = 0, NULL, concat('row ', n)), timestamp_seconds(n * 9999),
        map('k', array(n, NULL)), if(n % 3 = 0, NULL, n % 3) FROM {NUMBERS}"""
    changes = [
        f"INSERT INTO t {rows.format(40)}",
        f"INSERT INTO t {rows.format(3000)}",
        f"INSERT OVERWRITE TABLE t PARTITION (part) {rows.format(20)}",
        "UPDATE t SET text = 'new' WHERE n % 5 = 1",
        "DELETE FROM t WHERE n = 2",
        "ALTER TABLE t CHANGE n n BIGINT CASCADE",
        "SET hive.local.time.zone=Asia/Tokyo",
        "SET warre.split.size=4KB",
    ]
    rng.shuffle(changes)
    queries = [
        "SELECT * FROM t",
        "SELECT part, count(*), max(text) FROM t WHERE n > 10 GROUP BY part",
        "SELECT input__file__name, tags['k'][0], part FROM t WHERE part = '1' OR n = 3",
        "SELECT a.moment, b.text FROM t a JOIN t b ON a.n = b.n + 1 WHERE b.n < 9",
    ]
    first = f"INSERT INTO t {rows.format(9)}"
    for change in [first, *changes, "ALTER TABLE t ADD COLUMNS (extra INT)"]:
        con.sql(change)
        settle()
        for query in queries:
            con.sql("SET warre.cache=off")
            expected = sorted(con.sql(query).fetchall(), key=repr)
            con.sql("SET warre.cache=on")
            for _ in range(2):
                assert sorted(con.sql(query).fetchall(), key=repr) == expected, (change, query)
    assert counted(con, queries[0], HITS) > 0
