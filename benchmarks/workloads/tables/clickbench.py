"""ClickBench's queries, over 2 million made-up page views with the columns that they read."""

import re
from functools import partial
from pathlib import Path

import duckdb
import sqlglot

from benchmarks.bench import Bench, Query

ROWS = 2_000_000


def prepare(bench: Bench) -> list[Query]:
    """Answers under a LIMIT are not compared, since most take ten of many rows that tie."""
    texts = bench.query_texts("clickbench")
    folder = bench.data_set("clickbench", partial(_generate, bench.scaled(ROWS)))
    bench.add_parquet_table(folder / "hits.parquet")
    return [
        Query(stem, text, _for_duckdb(text), same_answer="LIMIT" not in text.upper())
        for stem, text in texts.items()
    ]


def _for_duckdb(text: str) -> str:
    """DuckDB names a regex's group with a backslash, and sqlglot leaves the dollar sign."""
    return re.sub(r"\$(?=\d)", r"\\", sqlglot.transpile(text, "hive", "duckdb")[0])


def _generate(rows: int, folder: Path) -> None:
    """`skewed` gives low numbers far more often, as a site's users and pages are."""
    with duckdb.connect() as db:
        db.execute("CREATE MACRO uniform(i, salt, n) AS (hash(i * 64 + salt) % n)::BIGINT")
        db.execute(
            "CREATE MACRO skewed(i, salt, n) AS (n * (uniform(i, salt, 999983) / 1e6) ^ 4)::INT"
        )
        db.execute("CREATE MACRO scattered(n) AS (hash(n) >> 1)::BIGINT")
        db.sql(f"""
            SELECT
                scattered(i) AS WatchID,
                scattered(skewed(i, 1, {rows // 4})) AS UserID,
                (UserID % 2000000000)::INT AS ClientIP,
                (i * 100 // {rows})::INT AS CounterID,
                skewed(i, 2, 5000) AS RegionID,
                TIMESTAMP '2013-07-01' + to_seconds(uniform(i, 3, 2600000)) AS EventTime,
                EventTime::DATE AS EventDate,
                if(uniform(i, 4, 100) = 0, uniform(i, 5, 20), 0)::SMALLINT AS AdvEngineID,
                (1000 + 40 * uniform(i, 6, 30))::SMALLINT AS ResolutionWidth,
                skewed(i, 7, 40)::SMALLINT AS MobilePhone,
                if(uniform(i, 8, 20) = 0, 'model ' || skewed(i, 9, 100), '') AS MobilePhoneModel,
                skewed(i, 10, 30)::SMALLINT AS SearchEngineID,
                if(uniform(i, 11, 8) = 0, 'where to buy ' || skewed(i, 12, {rows}), '')
                    AS SearchPhrase,
                format('http://{{}}.example/catalog/section/{{}}?from=front',
                    if(page % 2000 = 7, 'google', 'site' || page % 900), page) AS URL,
                format('{{}} about the page that has the number {{}}',
                    if(page % 1000 = 9, 'Google', 'Facts'), page // 2) AS Title,
                if(source = 0, '', format('https://www.from{{}}.example/{{}}', source % 40, source))
                    AS Referer,
                scattered(page) AS URLHash,
                scattered(source) AS RefererHash,
                (uniform(i, 15, 10) - 1)::SMALLINT AS TraficSourceID,
                (uniform(i, 16, 15) = 0)::SMALLINT AS IsRefresh,
                (uniform(i, 17, 15) = 0)::SMALLINT AS IsLink,
                (uniform(i, 18, 200) = 0)::SMALLINT AS IsDownload,
                (uniform(i, 19, 15) = 0)::SMALLINT AS DontCountHits,
                (800 + skewed(i, 20, 900))::SMALLINT AS WindowClientWidth,
                (500 + skewed(i, 21, 500))::SMALLINT AS WindowClientHeight
            FROM (
                SELECT i, skewed(i, 13, {rows // 3}) AS page, skewed(i, 14, {rows // 3}) AS source
                FROM range({rows}) AS numbers(i)
            )
        """).write_parquet(str(folder / "hits.parquet"))
