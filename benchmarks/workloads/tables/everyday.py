"""Everyday queries over 3 million events, each of which leans on one feature."""

from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench, Query

ROWS = 3_000_000
USERS = 100_000

_BY_USER = "PARTITION BY user_id ORDER BY ts, id"
# A pair has Warre's words and then DuckDB's.
_QUERIES: dict[str, str | tuple[str, str]] = {
    "filter": "SELECT count(*) FROM events WHERE status = 404 AND amount > 500",
    "like": "SELECT count(*) FROM events WHERE url LIKE '%page/12%'",
    "case": "SELECT sum(CASE WHEN status < 300 THEN 1 WHEN status < 500 THEN 2 ELSE 3 END) "
    "FROM events",
    "few_groups": "SELECT status, count(*), avg(amount) FROM events GROUP BY status",
    "long_key": "SELECT max(c) FROM (SELECT count(*) AS c FROM events GROUP BY url) t",
    "distinct": "SELECT status, count(DISTINCT user_id) FROM events GROUP BY status",
    "rollup": "SELECT status, agent, count(*) FROM events GROUP BY ROLLUP (status, agent)",
    "many_sums": f"SELECT {', '.join(f'sum(status + {n})' for n in range(90))} FROM events",
    "top": "SELECT id FROM events ORDER BY amount DESC, id LIMIT 10",
    "percentile": (
        "SELECT status, percentile(amount, 0.95) FROM events GROUP BY status",
        "SELECT status, quantile_cont(amount, 0.95) FROM events GROUP BY status",
    ),
    "collect": (
        "SELECT max(size(s)) FROM (SELECT collect_set(status) s FROM events GROUP BY user_id) t",
        "SELECT max(len(s)) FROM (SELECT list(DISTINCT status) s FROM events GROUP BY user_id) t",
    ),
    "latest": "SELECT sum(id) FROM (SELECT id, row_number() OVER "
    "(PARTITION BY user_id ORDER BY ts DESC, id) AS r FROM events) t WHERE r = 1",
    "lag": f"SELECT sum(d) FROM (SELECT id - lag(id) OVER ({_BY_USER}) AS d FROM events) t",
    "running_sum": f"SELECT max(s) FROM (SELECT sum(amount) OVER ({_BY_USER}) AS s FROM events) t",
    "moving_average": f"SELECT max(a) FROM (SELECT avg(amount) OVER ({_BY_USER} "
    "ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS a FROM events) t",
    "share": "SELECT max(s) FROM "
    "(SELECT amount / sum(amount) OVER (PARTITION BY user_id) AS s FROM events) t",
    "round": "SELECT sum(round(amount * 1.1, 2)) > 0 FROM events",
    "md5": "SELECT max(md5(url)) FROM events",
    "sha2": ("SELECT max(sha2(url, 256)) FROM events", "SELECT max(sha256(url)) FROM events"),
    "upper": "SELECT max(upper(concat(agent, '-', substr(url, 13, 9)))) FROM events",
    "regexp_extract": "SELECT max(regexp_extract(url, 'page/([0-9]+)', 1)) FROM events",
    "regexp_replace": (
        "SELECT max(regexp_replace(agent, '[0-9]+', '#')) FROM events",
        "SELECT max(regexp_replace(agent, '[0-9]+', '#', 'g')) FROM events",
    ),
    "parse_url": (
        "SELECT parse_url(url, 'HOST') AS h, count(*) FROM events GROUP BY 1",
        "SELECT regexp_extract(url, '://([^/]+)', 1) AS h, count(*) FROM events GROUP BY 1",
    ),
    "str_to_map": (
        "SELECT max(str_to_map(tags)['b']) FROM events",
        "SELECT max(map_from_entries([(split_part(e, ':', 1), split_part(e, ':', 2)) "
        "FOR e IN split(tags, ',')])['b']) FROM events",
    ),
    "explode": (
        "SELECT count(tag) FROM events LATERAL VIEW explode(split(tags, ',')) e AS tag",
        "SELECT count(tag) FROM (SELECT unnest(split(tags, ',')) AS tag FROM events)",
    ),
    "date_format": (
        "SELECT date_format(ts, 'yyyy-MM-dd HH') AS h, count(*) FROM events GROUP BY 1",
        "SELECT strftime(ts, '%Y-%m-%d %H') AS h, count(*) FROM events GROUP BY 1",
    ),
    "by_month": "SELECT year(ts), month(ts), count(*) FROM events GROUP BY 1, 2",
    "to_timestamp": "SELECT max(CAST(ts_text AS TIMESTAMP)) FROM events",
    "to_text": "SELECT max(CAST(ts AS STRING)), max(CAST(id AS STRING)) FROM events",
}


def prepare(bench: Bench) -> list[Query]:
    add_events(bench)
    return [
        Query(name, *((text, text) if isinstance(text, str) else text))
        for name, text in _QUERIES.items()
    ]


def add_events(bench: Bench) -> Path:
    """Gives both engines the tables `events` and `users`, and returns their folder."""
    generate = partial(_generate, bench.scaled(ROWS), bench.scaled(USERS))
    folder = bench.data_set("everyday", generate)
    for path in folder.glob("*.parquet"):
        bench.add_parquet_table(path)
    return folder


def _generate(rows: int, users: int, folder: Path) -> None:
    duckdb.sql(f"""
        SELECT
            id,
            (hash(id, 1) % {users})::BIGINT AS user_id,
            TIMESTAMP '2024-01-01' + to_seconds((hash(id, 2) % 31000000)::BIGINT) AS ts,
            ts::VARCHAR AS ts_text,
            [200, 200, 200, 302, 404, 500][(hash(id, 3) % 6 + 1)::INT] AS status,
            hash(id, 4) % 100000 / 100 AS amount,
            format('https://www.site{{}}.com/page/{{}}?q=w{{}}', id % 50, user_id, id % 97) AS url,
            format('Browser/{{}}.0 (X11; Linux x86_64)', hash(id, 5) % 200) AS agent,
            format('a:{{}},b:{{}},c:x', id % 10, user_id) AS tags
        FROM range({rows}) AS ids(id)
    """).write_parquet(str(folder / "events.parquet"))
    duckdb.sql(f"""
        SELECT id * 2 AS user_id, format('user{{}}', id) AS name, (id % 30)::INT AS country
        FROM range({users}) AS ids(id)
    """).write_parquet(str(folder / "users.parquet"))
