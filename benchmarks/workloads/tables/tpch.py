"""Queries derived from TPC-H, at scale factor 1."""

from benchmarks.bench import Bench, Query
from benchmarks.tpc import prepare_tpc


def prepare(bench: Bench) -> list[Query]:
    return prepare_tpc(bench, "tpch", 1)
