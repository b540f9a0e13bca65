import resource
import threading
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from support.scans import Scan, make_context, make_table, partition_files, write
from warre.core.errors import Cancelled, SemanticError, StorageError
from warre.core.frames.streams import lazy_from
from warre.storage.formats.registry import PARQUET, TEXT
from warre.storage.fs import disk

either_format = pytest.mark.parametrize("format", [PARQUET, TEXT], ids=["parquet", "text"])


@either_format
@pytest.mark.parametrize("partitioned_by", [{}, {"p": "int"}])
def test_no_rows_give_no_file(tmp_path, format, partitioned_by):
    assert write(make_table(tmp_path, {"n": "int"}, format, partitioned_by), []) == []
    assert list(tmp_path.iterdir()) == []


def test_static_and_dynamic_values_name_each_file(tmp_path):
    table = make_table(tmp_path, {"n": "int"}, PARQUET, {"a": "int", "b": "string", "c": "double"})
    staged = write(table, [(1, "x/y", 1e7), (2, "", None), (3, None, None)], static_values=("7",))
    assert {file.values: file.rows for file in staged} == {
        ("7", "x/y", "1.0E7"): 1,
        ("7", None, None): 2,
    }


@either_format
def test_a_write_past_its_memory_still_gives_one_ordered_file_a_partition(tmp_path, format):
    table = make_table(tmp_path, {"n": "bigint"}, format, {"p": "bigint"})
    rows = pl.select(n=pl.int_range(6000)).with_columns(p=pl.col("n") % 3)
    context = make_context(tmp_path, memory=1000)
    batches = lazy_from(lambda: (batch for batch in rows.iter_slices(1000)), rows.schema)
    staged = sorted(write(table, batches, context=context), key=lambda file: file.values)
    assert context.counters.totals["bytes spilled"] > 0
    assert sorted(tmp_path.iterdir()) == sorted(Path(file.path) for file in staged)
    assert [file.values for file in staged] == [("0",), ("1",), ("2",)]
    partitions = [partition_files(table, [file.path], file.values) for file in staged]
    assert Scan(table, partitions).frame().equals(rows.sort("p", "n"))


@either_format
def test_a_disk_with_no_room_is_a_storage_error(tmp_path, format):
    rows = pl.select(n=pl.int_range(300_000).hash().reinterpret(signed=True))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(StorageError, match=r"cannot write default\.t .* free some space"):
            write(make_table(tmp_path, {"n": "bigint"}, format), rows)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_regex_table_cannot_be_written(tmp_path):
    format = replace(TEXT, serde="org.apache.hadoop.hive.serde2.RegexSerDe")
    table = make_table(tmp_path, {"s": "string"}, format, properties={"input.regex": "(.*)"})
    with pytest.raises(SemanticError, match="can only be read"):
        write(table, [("a",)])


def test_a_cancelled_write_stops(tmp_path):
    context = make_context(tmp_path)
    context.cancellation.cancel()
    with pytest.raises(Cancelled):
        write(make_table(tmp_path, {"n": "int"}, PARQUET, {"p": "int"}), [(1, 1)], context=context)


def test_one_worker_writes_every_partition_on_one_thread(tmp_path, monkeypatch):
    threads = set()
    monkeypatch.setattr(disk, "sync", lambda _: threads.add(threading.get_ident()))
    table = make_table(tmp_path, {"n": "bigint"}, PARQUET, {"p": "bigint"})
    rows = pl.select(n=pl.int_range(300), p=pl.int_range(300))
    assert len(write(table, rows, context=replace(make_context(tmp_path), workers=1))) == 300
    assert len(threads) == 1
