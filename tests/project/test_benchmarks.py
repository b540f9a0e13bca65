"""The benchmarks run, on a thousandth of their data, and notice a wrong answer."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock

import pyarrow as pa
import pytest

from benchmarks.bench import Query, Setup
from benchmarks.measure import Disagreement, check_agreement, measure
from warre.query import plan_cache
from warre.udfs.registry import built_ins


def benchmark(data, *arguments):
    """The line of each query, by its name."""
    options = ["--data", data, "--scale", "0.001", "--runs", "1"]
    command = [sys.executable, "-m", "benchmarks", *options, *arguments]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    return {line.split()[0]: line for line in output.splitlines() if "x  " in line}


def test_data_is_generated_and_each_query_gets_a_ratio(tmp_path):
    lines = benchmark(tmp_path, "--no-memory", "terasort", "inserts", "partitions", "skew:skewed")
    assert list(lines) == ["sort", "dynamic", "one_day", "many_or_few", "skewed"]
    assert lines["dynamic"].endswith("files: 1 and 1")


def test_each_lookup_finds_the_row_that_duckdb_finds(tmp_path):
    assert list(benchmark(tmp_path, "lookups")) == ["ascending", "primary_key", "buckets"]


def test_replanning_parses_each_run_anew(tmp_path, monkeypatch):
    parse = Mock(wraps=plan_cache.parse_statement)
    monkeypatch.setattr(plan_cache, "parse_statement", parse)
    with Setup(tmp_path, replans=True).bench() as bench:
        contender = bench.in_warre("SELECT 1")
        for _ in range(3):
            contender.run()
    assert parse.call_count == 3


def test_both_engines_get_a_peak_memory(tmp_path):
    assert benchmark(tmp_path, "skew:even")["even"].count(" MB") == 2


def test_rows_written_out_of_order_are_a_disagreement(tmp_path):
    with Setup(tmp_path, scale=0.0001).bench() as bench:
        (sort,) = bench.prepare("terasort")
        unsorted = bench.copy_by_duckdb("FROM records", "unsorted.parquet")
        with pytest.raises(Disagreement):
            measure(bench, Query("sort", sort.warre, unsorted, sort.summary), runs=1)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(1, 2), (None, 0.0), (1.0, 1.001), (Decimal("1.01"), Decimal("1.02")), (Decimal("1.2"), 1.4)],
)
def test_unlike_values_disagree(ours, theirs):
    with pytest.raises(Disagreement):
        check_agreement(pa.table({"v": [ours]}), pa.table({"v": [theirs]}))


def test_the_sweep_has_a_query_that_runs_for_nearly_every_function(tmp_path):
    with Setup(tmp_path, scale=0.0001).bench() as bench:
        swept = {query.name for query in bench.prepare("sweep")}
    assert len(swept) > 0.9 * len(set(built_ins().values()))


def test_the_sweep_of_trinos_functions_runs_in_its_dialect(tmp_path):
    with Setup(tmp_path, scale=0.0001).bench() as bench:
        swept = {query.name for query in bench.prepare("trino_sweep")}
    assert {"json_extract", "format_datetime", "to_base", "histogram"} <= swept


def test_the_everyday_queries_and_the_statements_run(tmp_path):
    lines = benchmark(tmp_path, "--no-memory", "everyday", "statements")
    assert {"md5", "range_join", "merge", "read_avro", "print_table"} <= set(lines)
