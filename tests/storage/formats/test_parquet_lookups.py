"""Bloom filters and page indexes skip data, and never a wanted row."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import fastparquet
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import warre
from support.scans import counted
from warre.storage.fs.filesystem import copy_durably

COLUMNS = """serial BIGINT, id INT, name STRING, day DATE, at TIMESTAMP, price DECIMAL(12,2),
    share DOUBLE, flag BOOLEAN, url STRING, debt DECIMAL(30,2)"""
KEYS = ("serial", "id", "name", "day", "url")
LITERALS = {
    "name": "'{}'",
    "url": "'{}'",
    "day": "DATE '{}'",
    "at": "TIMESTAMP '{}'",
    "debt": "CAST('{}' AS DECIMAL(30,2))",
}
HEIGHT = 40_000
MANY = """SELECT n * 7919 % 300007 AS id, concat('user', n) AS name, n AS serial
    FROM (SELECT explode(sequence(1L, 300000L)) AS n) numbers"""


def make_rows(rng):
    def some(make):
        return [None if rng.random() < 0.05 or 9000 < n < 11000 else make(n) for n in range(HEIGHT)]

    return pa.table(
        {
            "serial": some(lambda n: n // 3 * 2 - 5000),
            "id": pa.array(some(lambda _: rng.randrange(-(2**31), 2**31)), pa.int32()),
            "name": some(lambda n: f"{'aé語'[n * 3 // HEIGHT]}{n:06}" + "x" * (n % 97 == 0) * 99),
            "day": some(lambda n: date(1960, 1, 1) + timedelta(n // 5)),
            "at": some(lambda n: datetime(2024, 3, 1) + timedelta(minutes=n)),
            "price": pa.array(some(lambda n: Decimal(n - 999) / 4), pa.decimal128(12, 2)),
            "share": some(lambda n: n / 8),
            "url": some(lambda n: f"{n // 3000:02}{'語' * 25}{n:06}"),  # indexes cut these short
            "debt": pa.array(some(lambda n: Decimal(20_000 - n) * 10**15), pa.decimal128(30, 2)),
            "flag": some(lambda n: n % 3 == 0),
        }
    )


def random_condition(rng, rows, depth=1):
    column = rng.choice([*KEYS, *KEYS, "at", "price", "share", "debt"])

    def literal():
        edge = rng.randrange(0, HEIGHT, 1000) - rng.randrange(2)  # where pages meet
        value = rows[column][rng.choice([edge, rng.randrange(HEIGHT)])].as_py()
        if isinstance(value, int | str) and rng.random() < 0.2:
            value += type(value)(1)
        return "NULL" if value is None else LITERALS.get(column, "{}").format(value)

    match rng.randrange(5 + 2 * depth):
        case 0 | 1 | 2:
            return f"`{column}` = {literal()}"
        case 3:
            return f"`{column}` IN ({literal()}, {literal()}, {literal()})"
        case 4:
            return f"`{column}` {rng.choice(['<', '<=', '>', '>='])} {literal()}"
    first, second = (random_condition(rng, rows, depth - 1) for _ in range(2))
    return f"({first} {rng.choice(['AND', 'OR'])} {second})"


def by_arrow(**options):
    def write(rows, path):
        filters = {key: {"ndv": 10_000, "fpp": 0.01} for key in KEYS}
        indexed = {"write_page_index": True, "bloom_filter_options": filters}
        pq.write_table(rows, path, 10_000, max_rows_per_page=1000, **indexed | options)

    return write


def by_duckdb(rows, path):
    duckdb.from_arrow(rows).write_parquet(str(path), row_group_size=10_000)


WRITERS = {
    "dictionaries": by_arrow(),
    "plain pages of version 2": by_arrow(use_dictionary=False, data_page_version="2.0"),
    "full dictionaries": by_arrow(dictionary_pagesize_limit=4096, compression="zstd"),
    "no page index": by_arrow(write_page_index=False),
    "duckdb": by_duckdb,
    "warre": by_arrow(),
    "warre with filters": by_arrow(),
    "times as INT96": by_arrow(use_deprecated_int96_timestamps=True, version="1.0"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_no_index_or_cache_changes_an_answer(con, tmp_path, writer):
    rng = random.Random(writer)
    rows = make_rows(rng)
    WRITERS[writer](rows, tmp_path / "rows.parquet")
    columns = COLUMNS.replace(" at ", " `at` ")
    con.sql(
        f"CREATE EXTERNAL TABLE t ({columns}) STORED AS PARQUET LOCATION '{tmp_path}/rows.parquet'"
    )
    table = "t"
    if writer.startswith("warre"):
        table, keys = "own", ",".join(KEYS) * writer.endswith("filters")
        con.sql(
            f"CREATE TABLE own TBLPROPERTIES ('parquet.bloom.filter.columns' = '{keys}') "
            "AS SELECT * FROM t"
        )
    for _ in range(25):
        condition = random_condition(rng, rows)
        con.sql("SET warre.cache=off")
        scanned = con.sql(f"SELECT * FROM t WHERE if({condition}, 1, 0) = 1").to_polars()
        con.sql("SET warre.cache=on")
        found = con.sql(f"SELECT * FROM {table} WHERE {condition}").to_polars()
        assert found.equals(scanned), condition
    one_row = f"SELECT * FROM {table} WHERE serial = 15000 AND name = '語030001'"
    assert counted(con, one_row, "rows looked up") > 0


@pytest.mark.parametrize(
    "definition",
    [
        ", PRIMARY KEY (id) DISABLE NOVALIDATE)",
        ") TBLPROPERTIES ('parquet.bloom.filter.columns' = 'ID')",
        ") TBLPROPERTIES ('parquet.bloom.filter.enabled#id' = 'true')",
    ],
)
def test_a_key_gets_bloom_filters_that_other_programs_use(con, tmp_path, definition):
    con.sql(f"CREATE TABLE t (id BIGINT, name STRING, serial BIGINT{definition}")
    con.sql(f"INSERT INTO t {MANY}")
    con.sql("INSERT INTO t VALUES (7919, 'again', 0)")
    query = "SELECT name FROM t WHERE id = 7919"
    assert sorted(con.sql(query).fetchall()) == [("again",), ("user1",)]
    assert counted(con, query, "row groups skipped") == 2
    assert counted(con, query, "rows looked up") == 1

    path = str(max((tmp_path / "warehouse/t").iterdir(), key=lambda path: path.stat().st_size))
    probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, 'id', 7919)"
    assert duckdb.execute(probe, [path]).fetchall() == [(False,), (True,), (True,)]
    with open(path, "rb") as stream:
        assert fastparquet.ParquetFile(stream).to_pandas()["serial"].sum() == 300_000 * 300_001 // 2


@pytest.mark.parametrize("damaged", ["filter", "page"])
def test_a_lookup_verifies_what_it_reads(con, tmp_path, damaged):
    con.sql(f"CREATE TABLE t TBLPROPERTIES ('parquet.bloom.filter.columns' = 'id') AS {MANY}")
    query = "SELECT name FROM t WHERE id = 7919"
    assert con.sql(query).fetchall() == [("user1",)]
    (path,) = (tmp_path / "warehouse/t").iterdir()
    group = pq.read_metadata(path).row_group(0)
    with path.open("r+b") as stream:
        if damaged == "filter":
            stream.seek(group.column(0).bloom_filter_offset + 64)
            stream.write(bytes(group.column(0).bloom_filter_length - 64))
        else:
            stream.seek(group.column(1).data_page_offset + 100)
            stream.write(b"damage")
    with pytest.raises(warre.Error, match="do not match their checksum"):
        con.sql(query).fetchall()


def test_only_a_key_that_rises_and_seldom_repeats_is_searched_for(con, tmp_path):
    path = tmp_path / "rows.parquet"
    numbers = pl.select(serial=pl.int_range(520_000))
    rows = numbers.with_columns(batch=pl.first() // 10_000, hashed=pl.first() * 7919 % 520_000)
    pq.write_table(rows.to_arrow(), path, row_group_size=40_000)
    con.sql(
        "CREATE EXTERNAL TABLE t (serial BIGINT, batch BIGINT, hashed BIGINT) "
        f"STORED AS PARQUET LOCATION '{path}'"
    )
    assert counted(con, "SELECT * FROM t WHERE serial = 77", "rows looked up") == 1
    for condition in "batch = 0", "batch = 0 AND hashed = 7919":
        assert counted(con, f"SELECT * FROM t WHERE {condition}", "rows looked up") == 0


def test_a_row_that_was_looked_up_can_be_changed(con):
    con.sql(f"CREATE TABLE t AS {MANY}")
    con.sql("UPDATE t SET name = 'new' WHERE serial = 200000")
    con.sql("DELETE FROM t WHERE serial IN (5, 299999)")
    assert con.sql("SELECT serial FROM t WHERE name = 'new'").fetchall() == [(200_000,)]
    assert con.sql("SELECT count(name) FROM t").fetchall() == [(299_998,)]


def test_an_object_is_probed_for_a_few_keys(con, bucket):
    filters = "TBLPROPERTIES ('parquet.bloom.filter.columns' = 'id')"
    con.sql(f"CREATE TABLE t STORED AS PARQUET LOCATION '{bucket}/t' {filters} AS {MANY}")
    query = "SELECT name FROM t WHERE id IN (7919, 15838)"
    assert sorted(con.sql(query).fetchall()) == [("user1",), ("user2",)]
    assert counted(con, query, "row groups skipped") == 2


def test_the_pages_of_an_object_are_fetched_where_its_row_groups_are_large(con, bucket, tmp_path):
    rows = pa.table({"n": range(300_000), "square": [n * n for n in range(300_000)]})
    options = {"compression": None, "use_dictionary": False, "write_page_index": True}
    pq.write_table(rows, tmp_path / "a", **options)
    copy_durably(str(tmp_path / "a"), f"{bucket}/t/a.parquet")
    query = f"SELECT square FROM '{bucket}/t' WHERE n = 200000"
    assert con.sql(query).fetchall() == [(200_000**2,)]
    assert 0 < counted(con, query, "rows looked up") < 40_000
