"""Queries derived from TPC-H, at scale factor 10."""

from benchmarks.bench import Bench, Query
from benchmarks.tpc import prepare_tpc


def prepare(bench: Bench) -> list[Query]:
    return prepare_tpc(bench, "tpch", 10)
