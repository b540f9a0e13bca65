from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.scans import Scan, make_table, partition_files, write
from warre.core.errors import DataError, StorageError
from warre.storage.formats.registry import PARQUET
from warre.storage.interface.scans import Bound
from warre.storage.read.statistics import estimate_range, estimate_rows

PRIMITIVES = {
    "boolean": True,
    "tinyint": -128,
    "smallint": 300,
    "int": 70_000,
    "bigint": 2**53,
    "float": 1.5,
    "double": 0.1,
    "decimal(5,2)": Decimal("-1.25"),
    "decimal(15,2)": Decimal("-1.25"),
    "decimal(38,10)": Decimal("-1.25"),
    "string": "é",
    "varchar(3)": "abc",
    "char(3)": "a",
    "binary": b"\xff\x00",
    "date": date(1969, 12, 31),
    "timestamp": datetime(2024, 2, 29, 1, 2, 3, 456789),
}


def parquet_table(folder, columns, **options):
    return make_table(folder, columns, PARQUET, **options)


def read_foreign(folder, data, columns, **options):
    pq.write_table(pa.table(data), folder / "f", **options)
    return Scan(parquet_table(folder, columns)).rows()


def test_every_primitive_reads_back_equal_in_three_readers(tmp_path):
    table = parquet_table(tmp_path, {f"c{n}": name for n, name in enumerate(PRIMITIVES)})
    rows = [tuple(PRIMITIVES.values()), (None,) * len(PRIMITIVES)]
    (staged,) = write(table, rows)
    assert Scan(table).rows() == rows
    assert duckdb.read_parquet(staged.path).fetchall() == rows
    with open(staged.path, "rb") as stream:
        frame = fastparquet.ParquetFile(stream).to_pandas()
    assert frame.iloc[1].isna().all()
    assert list(frame.iloc[0]) == [pd.Timestamp(v) if type(v) is date else v for v in rows[0]]


def test_nested_values_read_back_equal_in_three_readers(tmp_path):
    columns = {"a": "array<int>", "m": "map<string,int>", "s": "struct<x:int,y:string>"}
    table = parquet_table(tmp_path, columns)
    rows = [([1, None], [{"key": "k", "value": 1}], {"x": 1, "y": None}), (None, None, None)]
    (staged,) = write(table, rows)
    assert Scan(table).rows() == rows
    assert duckdb.read_parquet(staged.path).fetchall() == [
        ([1, None], {"k": 1}, {"x": 1, "y": None}),
        (None, None, None),
    ]
    with open(staged.path, "rb") as stream:
        frame = fastparquet.ParquetFile(stream).to_pandas()
    assert list(frame["a"]) == [[1, None], None]
    assert list(frame["m"]) == [{"k": 1}, None]
    assert frame["s.x"][0] == 1


def test_maps_at_any_depth(tmp_path):
    table = parquet_table(tmp_path, {"a": "array<struct<m:map<int,map<string,date>>>>"})
    inner = [{"key": "k", "value": date(2020, 1, 1)}]
    rows = [([{"m": [{"key": 1, "value": inner}, {"key": 2, "value": None}]}, None],), ([],)]
    (staged,) = write(table, rows)
    assert Scan(table).rows() == rows
    assert duckdb.read_parquet(staged.path).fetchall()[0] == (
        [{"m": {1: {"k": date(2020, 1, 1)}, 2: None}}, None],
    )


def test_a_null_map_key_is_refused(tmp_path):
    with pytest.raises(DataError, match="a map in tags has a NULL key"):
        write(parquet_table(tmp_path, {"tags": "map<int,int>"}), [([{"key": None, "value": 1}],)])


def test_our_files_match_by_id_in_their_own_table_and_by_name_in_another(tmp_path):
    write(parquet_table(tmp_path, {"a": "int", "b": "int"}), [(1, 2)])
    swapped = parquet_table(tmp_path, {"b": "int", "a": "int", "added": "int"})
    assert Scan(swapped).rows() == [(1, 2, None)]
    assert Scan(replace(swapped, id="another")).rows() == [(2, 1, None)]


def test_others_files_match_by_name_in_any_case_or_else_by_position(tmp_path):
    pq.write_table(pa.table({"extra": [0], "^B.*$": [2], "A": [1]}), tmp_path / "1")
    pq.write_table(pa.table({"_col0": [3], "_col1": [4]}), tmp_path / "2")
    pq.write_table(pa.table({"other": [5, 6]}), tmp_path / "3")
    table = parquet_table(tmp_path, {"a": "int", "b": "int"})
    table = replace(table, columns=(table.columns[0], replace(table.columns[1], name="^b.*$")))
    scan = Scan(table)
    scan.request = replace(scan.request, columns=dict(zip("xy", table.columns, strict=True)))
    assert scan.rows() == [(1, 2), (3, 4), (None, None), (None, None)]


@pytest.mark.parametrize(
    ("stored", "type_name", "value"),
    [
        (pa.array([1], pa.int32()), "bigint", 1),
        (pa.array([2**40]), "int", None),
        (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", Decimal(2**64 - 1)),
        (pa.array([1]), "string", "1"),
        (pa.array([None]), "array<int>", None),
        (pa.array([b"a\xff"]), "string", "a\ufffd"),
        (pa.array(["abc"]).dictionary_encode(), "varchar(2)", "ab"),
        (pa.array([Decimal("1.25")]), "decimal(5,1)", Decimal("1.3")),
        (
            pa.array([datetime(2020, 1, 1, tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo")),
            "timestamp",
            datetime(2020, 1, 1),
        ),
        (pa.array([{"B": 1, "c": 2}]), "struct<a:int,b:int>", {"a": None, "b": 1}),
        (pa.array([[{"wrapped": 1}]]), "array<int>", [1]),
        (pa.array([[1]]), "array<struct<n:int>>", [{"n": 1}]),
    ],
)
def test_a_stored_type_is_cast_to_the_tables(tmp_path, stored, type_name, value):
    assert read_foreign(tmp_path, {"c": stored}, {"c": type_name}) == [(value,)]


def test_a_type_that_no_cast_reaches_is_named(tmp_path):
    with pytest.raises(StorageError, match=r"/f holds c as List.* the table's int"):
        read_foreign(tmp_path, {"c": [[1]]}, {"c": "int"})


@pytest.mark.parametrize(("notes", "hour"), [({}, 12), ({"writer.time.zone": "Etc/GMT+5"}, 7)])
def test_int96_keeps_distant_years_and_reads_in_its_writers_zone(tmp_path, notes, hour):
    data = pa.table({"t": [datetime(1, 1, 2, 12), datetime(9999, 1, 1, 12)]})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter(tmp_path / "f", data.schema, **options) as writer:
        writer.write_table(data)
        writer.add_key_value_metadata(notes)
    rows = Scan(parquet_table(tmp_path, {"t": "timestamp"})).rows()
    assert rows == [(datetime(1, 1, 2, hour),), (datetime(9999, 1, 1, hour),)]


@pytest.fixture
def ten_groups(tmp_path):
    numbers = range(100)
    data = {
        "n": numbers,
        "s": [f"{n:02}" for n in numbers],
        "d": [date.fromordinal(700_000 + n) for n in numbers],
        "t": [datetime(2020, 1, 1, microsecond=n) for n in numbers],
        "m": [Decimal(n - 50) / 10 for n in numbers],
        "f": [float(n) for n in numbers],
    }
    pq.write_table(pa.table(data), tmp_path / "f", row_group_size=10)
    types = ["int", "string", "date", "timestamp", "decimal(2,1)", "double"]
    return parquet_table(tmp_path, dict(zip(data, types, strict=True)))


def test_splits_are_ranges_of_row_groups(ten_groups):
    scan = Scan(ten_groups, names=["n"], split_size=1)
    assert len(scan.splits) == 10
    assert scan.rows() == [(n,) for n in range(100)]
    assert scan.context.counters.totals["files read"] == 1
    assert len(Scan(ten_groups).splits) == 1


@pytest.mark.parametrize(
    ("column", "operator", "value", "kept"),
    [
        (0, "=", 35, range(30, 40)),
        (0, "<", 10, range(10)),
        (0, "<=", 10, range(20)),
        (0, ">", 99, range(0)),
        (1, ">=", "89", range(80, 100)),
        (2, ">", date.fromordinal(700_089), range(90, 100)),
        (3, "=", datetime(2020, 1, 1, microsecond=20), range(20, 30)),
        (4, "<", Decimal("-4.0"), range(10)),
        (5, "<", 10.0, range(10)),
        (5, ">", 1000.0, range(100)),  # statistics would not show a NaN
    ],
)
def test_row_groups_outside_the_bounds_are_skipped(ten_groups, column, operator, value, kept):
    bounds = (Bound(ten_groups.columns[column], operator, value),)
    scan = Scan(ten_groups, names=["n"], bounds=bounds)
    assert scan.rows() == [(n,) for n in kept]
    assert scan.context.counters.totals["row groups skipped"] == 10 - len(kept) // 10


def test_estimates_come_from_footers(ten_groups):
    files = Scan(ten_groups).files
    assert estimate_rows(files) == 100
    assert estimate_range(files, ten_groups.columns[4]) == (Decimal("-5.0"), Decimal("4.9"))


def test_small_partitions_share_one_scan_that_filters_reach(tmp_path):
    table = parquet_table(tmp_path, {"n": "int"}, partitioned_by={"day": "date"})
    rows = [(1, date(2020, 1, 1)), (2, None), (3, date(2020, 1, 3))]
    partitions = [partition_files(table, [file.path], file.values) for file in write(table, rows)]
    scan = Scan(table, partitions)
    assert set(scan.rows()) == set(rows)
    assert Scan(table, partitions, names=["day"]).frame().height == 3
    (lazy,) = scan.lazy()
    plan = lazy.filter(pl.col("n") > 1).explain()
    assert plan.count("Parquet SCAN") == 1
    assert "SELECTION" in plan


@pytest.mark.parametrize("count", [10, 200_000])
def test_a_retired_file_is_followed_and_an_open_one_outlives_its_name(tmp_path, count):
    live, retired = tmp_path / "live", tmp_path / "retired" / "1"
    live.mkdir()
    retired.mkdir(parents=True)
    pl.select(n=pl.int_range(count)).write_parquet(live / "f", compression="uncompressed")
    scan = Scan(parquet_table(live, {"n": "bigint"}), retired=str(retired.parent))
    (live / "f").rename(retired / "f")
    (lazy,) = scan.lazy()
    (retired / "f").unlink()
    assert lazy.collect()["n"].sum() == sum(range(count))


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"1,2\n", "/f is not a Parquet file"), (b"PAR1 and no more", "/f is damaged or unfinished")],
)
def test_a_file_with_no_footer_is_named(tmp_path, data, message):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(StorageError, match=message):
        Scan(parquet_table(tmp_path, {"n": "int"})).rows()


def test_a_damaged_page_is_traced_to_its_file(tmp_path):
    for name in "abc":
        pq.write_table(pa.table({"n": range(1000)}), tmp_path / name)
    with (tmp_path / "b").open("r+b") as stream:
        stream.seek(4)
        stream.write(b"\xff" * 100)
    scan = Scan(parquet_table(tmp_path, {"n": "int"}))
    with pytest.raises(pl.exceptions.PolarsError) as failure:
        scan.rows()
    assert "/b is damaged" in str(scan.splits[0].explain_failure(failure.value))
