"""A materialized view's rebuild after its log grew by 1%, beside a full rebuild."""

from benchmarks.bench import Bench, Contender, Query
from warre.command.sample_log import write_sample_log

LINES = 8_000_000
VIEWS = {
    "rollup": """SELECT to_date(ts) AS day, status, count(*) AS hits, avg(bytes) AS size,
        approx_count_distinct(host) AS visitors FROM access GROUP BY 1, 2""",
    "filter": "SELECT * FROM access WHERE status >= 400",
}


def prepare(bench: Bench) -> list[Query]:
    log, more = bench.scratch / "access.log", bench.scratch / "more.log"
    write_sample_log(more, max(bench.scaled(LINES) // 100, 1))
    with log.open("wb") as stream:
        stream.writelines([more.read_bytes()] * 100)
    bench.warre.sql("CREATE EXTERNAL TABLE access STORED AS LOG LOCATION ?", [str(log)])

    def query(name: str, text: str) -> Query:
        view = f"access_{name}"
        bench.warre.sql(f"CREATE MATERIALIZED VIEW {view} AS {text}")
        rebuild = f"ALTER MATERIALIZED VIEW {view} REBUILD"

        def append() -> None:
            bench.warre.sql(rebuild)
            with log.open("ab") as stream:
                stream.write(more.read_bytes())

        ours = Contender("Warre", bench.in_warre(rebuild).run, append)
        return Query(name, ours, bench.in_warre(f"{rebuild} FULL", "full"), same_answer=False)

    return [query(name, text) for name, text in VIEWS.items()]
