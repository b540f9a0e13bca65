"""Queries derived from TPC-DS, at scale factor 1."""

import re

import sqlglot

from benchmarks.bench import Bench, Query
from benchmarks.tpc import prepare_tpc


def prepare(bench: Bench) -> list[Query]:
    return prepare_tpc(bench, "tpcds", 1, _for_duckdb)


def _for_duckdb(text: str) -> str:
    with_intervals = re.sub(r"([+-])\s*(\d+) days", r"\1 interval \2 day", text)
    return sqlglot.transpile(with_intervals, read="hive", write="duckdb")[0]
