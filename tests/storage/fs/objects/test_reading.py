import gzip
import io
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import warre
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.streams import ObjectStream

ROWS = 60_000


def parquet(table, **options):
    stream = io.BytesIO()
    pq.write_table(table, stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO", "TEXTFILE", "JSONFILE", "CSV"])
def test_each_format_is_written_and_read_in_splits(run, format):
    run(
        f"CREATE TABLE t STORED AS {format} LOCATION '@/t' AS SELECT pos AS n,"
        " md5(string(pos)) AS s FROM (SELECT posexplode(split(space(19999), ' '))) numbers"
    )
    run("SET warre.split.size=200000")
    assert run("SELECT sum(n), count(DISTINCT s) FROM t") == [(sum(range(20_000)), 20_000)]


def test_columns_and_partitions_are_inferred(run, put, bucket):
    put("t/day=2024-01-01/a.csv", b"name,n\nann,1\n")
    put("t/day=2024-01-02/deep/b c+d%20.csv.gz", gzip.compress(b"name,n\nbob,2\n"))
    put("t/day=2024-01-02_$folder$", b"")
    for marker in ("t", "t/day=2024-01-01") if bucket.startswith(("s3:", "gs:")) else ():
        put(marker, b"")
    put("t/day=2024-01-02/_temporary/c.csv", b"name,n\neve,3\n")
    put("t2/d.csv", b"name,n\nsam,4\n")
    run(f"CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{bucket.replace('s3', 's3a', 1)}//t/'")
    assert run("SELECT name, n + 1, day(day) FROM t") == [("ann", 2, 1), ("bob", 3, 2)]
    put("t/day=2024-01-03/e.csv", b"name,n\nivy,5\n")
    assert run("SELECT count(*) FROM t") == [(3,)]


def test_globs_match_as_on_a_disk(run, put):
    for key in ("a/1.log", "a/2.txt", "b/1.log", "b/c/3.log", "_d/1.log", "e[1]/4.log"):
        put(f"logs/{key}", key.encode())
    matches = {
        "*/1.log": "a/1.log b/1.log",
        "{a,b}/*.log": "a/1.log b/1.log",
        "**/[34].log": "b/c/3.log e[1]/4.log",
        "?/c": "b/c/3.log",
        "e[1]/*": "e[1]/4.log",
        "a/2.txt": "a/2.txt",
    }
    for n, (glob, expected) in enumerate(matches.items()):
        run(f"CREATE EXTERNAL TABLE t{n} (line STRING) STORED AS TEXTFILE LOCATION '@/logs/{glob}'")
        assert run(f"SELECT * FROM t{n}") == [(key,) for key in expected.split()], glob


def test_a_projection_finds_its_folders(run, put):
    for key in ("2024/01/a", "2024/02/a", "1999/01/a"):
        put(f"logs/{key}", key.encode())
    run(
        "CREATE EXTERNAL TABLE t (line STRING) PARTITIONED BY (month STRING) STORED AS TEXTFILE"
        " LOCATION '@/logs' TBLPROPERTIES ('projection.enabled' = 'true',"
        " 'projection.month.type' = 'date', 'projection.month.format' = 'yyyy/MM',"
        " 'projection.month.range' = '2024/01,2024/12', 'projection.month.interval' = '1',"
        " 'projection.month.interval.unit' = 'MONTHS',"
        " 'storage.location.template' = '@/logs/${month}/')"
    )
    assert run("SELECT month FROM t") == [("2024/01",), ("2024/02",)]


def test_only_the_partitions_that_a_query_keeps_are_listed(run, put, relay):
    for key in ("d=1/h=1", "d=1/h=2", "d=2/h=1", "d=3/h=1"):
        put(f"t/{key}/a", b"1\n")
    run("CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (d INT, h INT) STORED AS TEXTFILE"
        " LOCATION '@/t'")  # fmt: skip
    relay.requests.clear()
    assert run("SELECT d, h FROM t WHERE d < 2 AND h = 2") == [(1, 2)]
    assert relay.listed_prefixes() == ["t/", "t/d=1/", "t/d=1/h=2/"]
    with pytest.warns(UserWarning, match="did not write"):
        run("INSERT OVERWRITE TABLE t PARTITION (d, h) SELECT n + 1, d, h FROM t WHERE d = 2")
    assert run("SELECT sum(n) FROM t") == [(5,)]


def test_a_listing_goes_on_past_its_first_page(bucket, relay):
    relay.page_size = 2
    names = [f"{bucket}/t/{n}" for n in range(5)]
    keys.concurrently(keys.touch, names)
    assert [file.path for file in list_files(f"{bucket}/t")] == names
    assert relay.listed_prefixes() == ["t/"] * 3


def test_parquet_is_fetched_by_column_and_row_group(run, put, relay):
    chance = random.Random(0)
    noise = [chance.randbytes(50).hex() for _ in range(ROWS)]
    nested = [{"a": n, "b": [n]} for n in range(ROWS)]
    table = pa.table({"n": range(ROWS), "noise": noise, "nested": nested})
    data = parquet(table, row_group_size=ROWS // 6, write_page_index=True)
    put("t/a.parquet", data)
    run("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION '@/t'")
    for query, answer, share in [
        ("SELECT count(*) FROM t", ROWS, 0.05),
        ("SELECT sum(n) FROM t", sum(range(ROWS)), 0.1),
        ("SELECT max(nested.b[0]) FROM t", ROWS - 1, 0.2),
        ("SELECT noise FROM t WHERE n = 34567", noise[34567], 0.2),
    ]:
        relay.sizes_fetched.clear()
        assert run(query) == [(answer,)]
        assert sum(relay.sizes_fetched) < share * len(data), query


def test_any_reads_of_a_stream_give_the_objects_bytes(put, bucket):
    chance = random.Random(0)
    data = chance.randbytes(1 << 20)
    put("a", data)
    stream, offset = ObjectStream(*list_files(f"{bucket}/a"), None), 0
    for _ in range(100):
        size = chance.choice([0, 1, 5000, 70_000, 300_000])
        offset = chance.choice([offset, offset, 0, chance.randrange(len(data) + 9)])
        assert stream.read_at(size, offset) == data[offset : offset + size]
        offset += size


def test_an_object_that_is_replaced_by_one_of_its_size_is_read_anew(run, put):
    run("CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '@/'")
    for n in range(4):
        put("a.parquet", parquet(pa.table({"n": [n]})))
        assert run(f"SELECT n FROM t WHERE n = {n}") == [(n,)]


def test_an_object_that_is_replaced_during_a_read_is_named(run, put, relay):
    put("t/a", b"1\n" * 400_000)
    run("CREATE EXTERNAL TABLE t (n INT) STORED AS TEXTFILE LOCATION '@/t'")

    def replace_once(request):
        if request.method == "GET" and len(relay.sizes_fetched) == 1:
            relay.intercept = lambda request: None
            put("t/a", b"2\n" * 400_000)

    relay.sizes_fetched.clear()
    relay.intercept = replace_once
    with pytest.raises(warre.Error, match=r"t/a was (changed|removed or replaced) while"):
        run("SELECT sum(n) FROM t")


def test_a_damaged_object_is_named_or_skipped(run, put):
    good = parquet(pa.table({"n": range(ROWS * 2)}))
    put("t/a.parquet", good)
    put("t/b.parquet", good[:4] + bytes(9000) + good[9004:])
    run("CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '@/t'")
    with pytest.raises(warre.Error, match=r"://.*/t/b.parquet is damaged"):
        run("SELECT sum(n) FROM t")
    run("SET warre.bad.files=skip")
    with pytest.warns(UserWarning, match="skipped"):
        assert run("SELECT count(n) FROM t") == [(ROWS * 2,)]
