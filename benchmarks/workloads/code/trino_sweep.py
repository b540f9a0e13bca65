"""The sweep of the functions that Trino's dialect does not share with Hive's."""

from benchmarks.bench import Bench, Query
from benchmarks.workloads.code.sweep import queries_for
from warre.core.dialects import TRINO
from warre.udfs.registry import built_ins


def prepare(bench: Bench) -> list[Query]:
    bench.warre.sql("SET warre.dialect=trino")
    shared = set(built_ins().values())
    own = [each for each in dict.fromkeys(built_ins(TRINO).values()) if each not in shared]
    return queries_for(bench, own, "trino")
