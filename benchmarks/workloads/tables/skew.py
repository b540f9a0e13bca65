"""A shuffled join of 10 million rows, 90% of them on one key, beside the same with even keys."""

from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench, Query

CLICKS = 10_000_000
PEOPLE = 1_000_000
JOIN = """SELECT country, count(*), sum(amount)
    FROM {} AS clicks JOIN people ON clicks.person = people.id GROUP BY country"""


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("skew", partial(_generate, bench.scaled(CLICKS), bench.scaled(PEOPLE)))
    for path in folder.glob("*.parquet"):
        bench.add_parquet_table(path)
    bench.warre.sql("SET hive.auto.convert.join=false")
    bench.warre.sql("SET mapreduce.job.reduces=8")
    skewed, even = JOIN.format("skewed"), JOIN.format("even")
    return [
        Query("skewed_or_even", skewed, bench.in_warre(even, "even keys"), same_answer=False),
        Query("skewed", skewed, skewed),
        Query("even", even, even),
    ]


def _generate(clicks: int, people: int, folder: Path) -> None:
    anyone = f"(hash(id) % {people})::BIGINT"
    tables = {
        "people": ("id, 'country ' || id % 50 AS country", people),
        "even": (f"{anyone} AS person, id % 1000 AS amount", clicks),
        "skewed": (f"if(id % 10 = 0, {anyone}, 0) AS person, id % 1000 AS amount", clicks),
    }
    for name, (columns, rows) in tables.items():
        table = duckdb.sql(f"SELECT {columns} FROM range({rows}) AS ids(id)")
        table.write_parquet(str(folder / f"{name}.parquet"))
