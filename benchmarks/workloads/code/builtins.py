"""Built-in functions of text, times, arrays, JSON and logs, and aggregates, over a million rows."""

from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench, Query

ROWS = 1_000_000

# A value for each row, whose distinct ones are counted: ours, and DuckDB's if it differs.
SCALARS = {
    "date_trunc": ("date_trunc('hour', ts)",),
    "time_bucket": ("time_bucket(INTERVAL 5 MINUTES, ts)",),
    "date_diff": ("date_diff('day', TIMESTAMP '2024-01-01 00:00:00', ts)",),
    "to_timestamp": (
        "date_trunc('day', to_timestamp(clock, 'dd/MM/yyyy HH:mm:ss'))",
        "date_trunc('day', strptime(clock, '%d/%m/%Y %H:%M:%S'))",
    ),
    "split_part": ("split_part(path, '/', 2)",),
    "regexp_like": ("regexp_like(path, '7[.]html')", "regexp_matches(path, '7[.]html')"),
    "regexp_extract_all": ("regexp_extract_all(path, '/([a-z]+)', 1)",),
    "url_decode": ("length(url_decode(path))",),
    "sequence": ("size(sequence(1, 1 + id % 8))", "len(generate_series(1, 1 + id % 8))"),
    "transform": (
        "array_max(transform(sizes, x -> x + shard))",
        "list_max(list_transform(sizes, lambda x: x + shard))",
    ),
    "filter": ("size(filter(sizes, x -> x > 50))", "len(list_filter(sizes, lambda x: x > 50))"),
    "aggregate": (
        "aggregate(sizes, 0, (total, x) -> total + x)",
        "list_reduce(sizes, lambda total, x: total + x)",
    ),
    "array_distinct": ("size(array_distinct(sizes))", "len(list_distinct(sizes))"),
    "from_json": (
        "from_json(body, 'code INT, tags ARRAY<STRING>').tags[1]",
        """from_json(body, '{"code": "INT", "tags": ["VARCHAR"]}').tags[2]""",
    ),
    "to_json": (
        "length(to_json(named_struct('id', id, 'path', path)))",
        "length(to_json({'id': id, 'path': path}))",
    ),
    # DuckDB has none of these, so it does the nearest job with patterns.
    "ip_in_network": ("ip_in_network(ip, '10.1.0.0/16')", "regexp_matches(ip, '^10[.]1[.]')"),
    "ip_network": ("ip_network(ip, 16)", "regexp_extract(ip, '^[0-9]+[.][0-9]+')"),
    "parse_user_agent": (
        "parse_user_agent(agent).browser",
        "regexp_extract(agent, '(\\w+)/\\S+$', 1)",
    ),
    "message_template": ("message_template(message)", "regexp_replace(message, '[0-9]+', '', 'g')"),
}
AGGREGATES = {
    "count_if": ("count_if(id % 7 = 0)",),
    "max_by": ("max_by(path, id)",),
    "any_value": ("any_value(shard)",),
    "median": ("median(took)",),
    "mode": ("mode(shard)",),
    "array_agg": ("size(array_agg(id ORDER BY took))", "len(array_agg(id ORDER BY took))"),
    "string_agg": ("length(string_agg(ip, ','))",),
}
APPROXIMATE = {
    "approx_count_distinct": ("approx_count_distinct(path)",),
    "approx_percentile": ("approx_percentile(took, 0.99)", "approx_quantile(took, 0.99)"),
}


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("builtins", partial(_generate, bench.scaled(ROWS)))
    bench.add_parquet_table(folder / "events.parquet")
    counted = "SELECT count(DISTINCT {}) FROM events"
    grouped = "SELECT shard, {} FROM events GROUP BY shard"
    return [
        Query(name, shape.format(calls[0]), shape.format(calls[-1]), same_answer=is_exact)
        for shape, family, is_exact in (
            (counted, SCALARS, True),
            (grouped, AGGREGATES, True),
            (grouped, APPROXIMATE, False),
        )
        for name, calls in family.items()
    ]


def _generate(rows: int, folder: Path) -> None:
    duckdb.sql(f"""
        SELECT
            id,
            (id % 100)::INT AS shard,
            TIMESTAMP '2024-01-01' + to_seconds(id * 7) AS ts,
            strftime(ts, '%d/%m/%Y %H:%M:%S') AS clock,
            hash(id) % 1000003 / 1000 AS took,
            format('/section{{}}/a%20page/{{}}.html', hash(id) % 20, id) AS path,
            format('10.{{}}.{{}}.{{}}', id % 16, hash(id) % 256, id % 251) AS ip,
            format('Mozilla/5.0 (X11; Linux) Gecko/2010 Firefox/{{}}.0', id % 500) AS agent,
            format('job {{}} lost {{}} after {{}} ms', id, ip, id % 900) AS message,
            format('{{{{"code": {{}}, "tags": ["{{}}", "t{{}}"]}}}}', id % 5, id, id % 9) AS body,
            [id % 7, id % 97, id % 13, id % 61]::INT[] AS sizes
        FROM range({rows}) AS ids(id)
    """).write_parquet(str(folder / "events.parquet"))
