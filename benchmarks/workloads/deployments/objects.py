"""Tables in a bucket of MinIO on loopback, beside the same tables on the disk.

It shows what the requests and the copying cost, and not the delay of a network.
"""

import shutil

from benchmarks.bench import Bench, Query, SkipWorkload
from benchmarks.loopback_minio import minio_bucket
from benchmarks.workloads.text import logs

DAYS = 100
TABLES = {
    "text": "STORED AS TEXTFILE AS SELECT * FROM log",
    "parquet": "STORED AS PARQUET AS SELECT * FROM log",
    "days": "(status STRING, bytes STRING) PARTITIONED BY (day INT) STORED AS PARQUET",
    "copy": "STORED AS PARQUET AS SELECT * FROM log LIMIT 0",
}
BY_STATUS = "SELECT status, count(*), sum(CAST(bytes AS BIGINT)) FROM {} GROUP BY status"
QUERIES = {
    "text_scan": BY_STATUS.format("text"),
    "parquet_scan": BY_STATUS.format("parquet"),
    "all_days": BY_STATUS.format("days"),
    "one_day": BY_STATUS.format("days WHERE day = 7"),
    "overwrite": "INSERT OVERWRITE TABLE copy SELECT * FROM parquet",
    "overwrite_days": "INSERT OVERWRITE TABLE days PARTITION (day) SELECT * FROM days",
}


def prepare(bench: Bench) -> list[Query]:
    if not shutil.which("minio"):
        raise SkipWorkload("put `minio` on the PATH; conda-forge has it as minio-server")
    bucket = bench.cleanup.enter_context(minio_bucket(bench.scratch / "minio"))
    bench.cleanup.callback(bench.warre.close)  # it tidies the bucket, so it goes first
    logs.prepare(bench)
    for database, location in (("stored", f"{bucket}/db"), ("disk", bench.scratch / "db")):
        bench.warre.sql(f"CREATE DATABASE {database} LOCATION ?", [str(location)])
        for table, definition in TABLES.items():
            bench.warre.sql(f"CREATE TABLE {database}.{table} {definition}")
        bench.warre.sql(
            f"""INSERT INTO {database}.days PARTITION (day)
            SELECT status, bytes, pmod(hash(host, logged), {DAYS}) FROM log"""
        )
    return [
        Query(
            name,
            bench.in_warre(text, before=("USE stored",)),
            bench.in_warre(text, "local files", before=("USE disk",)),
        )
        for name, text in QUERIES.items()
    ]
