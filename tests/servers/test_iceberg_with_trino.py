"""Warre and Trino each read what the other writes, and take turns to write one table."""

import itertools
import uuid

import pytest

from support.real_processes import Writer
from support.trino_server import trino_server

ROWS = """SELECT orderkey AS id, CAST(totalprice AS DECIMAL(12, 2)) AS price, comment,
    CAST(with_timezone(CAST(orderdate AS TIMESTAMP(6)) + INTERVAL '0.125' SECOND, 'UTC')
        AS TIMESTAMP(6) WITH TIME ZONE) AS instant,
    CAST(orderdate AS TIMESTAMP(6)) + INTERVAL '150' MINUTE AS clock, orderdate AS day,
    CAST(ROW(custkey, ARRAY[ROW(clerk)])
        AS ROW(number BIGINT, clerks ARRAY(ROW(name VARCHAR)))) AS buyer,
    MAP(ARRAY[1], ARRAY[CAST(ROW(shippriority) AS ROW(rank INTEGER))]) AS notes,
    nullif(orderstatus || '/ %', 'P/ %') AS status
    FROM tpch.tiny.orders WHERE orderkey % 200 = {}"""
QUERY = """SELECT id, CAST(price AS VARCHAR), comment, to_unixtime(instant), hour(clock),
    CAST(day AS VARCHAR), buyer.number, buyer.clerks[1].name, notes[1].rank, status FROM {}"""
FILTERS = (
    "true",
    "id IN (1, 202, 1601) OR price > 200000.5",
    "comment < 'e' AND status = 'F/ %'",
    "status IS NULL AND day >= DATE '1995-04-01'",
    "instant >= TIMESTAMP '1997-01-01 00:00:00.125 UTC' AND clock < DATE '1998-01-01'",
)


@pytest.fixture(scope="module")
def trino(tmp_path_factory, s3_endpoint):
    with trino_server(tmp_path_factory.mktemp("trino"), s3_endpoint) as run:
        run("CREATE SCHEMA iceberg.s")
        yield run


@pytest.fixture(autouse=True)
def _as_trino(con):
    con.execute("SET warre.dialect=trino")
    con.execute("SET hive.local.time.zone=UTC")


@pytest.fixture(params=["disk", "bucket"])
def location(request, tmp_path, s3_endpoint):
    return (
        f"file://{tmp_path}/t"
        if request.param == "disk"
        else f"{request.getfixturevalue('bucket')}/t"
    )


def registered(trino, location):
    """A new name in Trino for the table as it is now."""
    name = f"t_{uuid.uuid4().hex}"
    trino(f"CALL iceberg.system.register_table('s', '{name}', '{location}')")
    return f"iceberg.s.{name}"


def assert_same(trino, theirs, con, ours, filters=FILTERS):
    for test in filters:
        expected = sorted(trino(f"{QUERY.format(theirs)} WHERE {test}"))
        assert sorted(con.execute(f"{QUERY.format(ours)} WHERE {test}").fetchall()) == expected
    assert (
        trino(f"SELECT count(*) FROM {theirs}")
        == con.execute(f"SELECT count(*) FROM {ours}").fetchall()
    )


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO"])
def test_warre_reads_each_change_by_trino(trino, con, tmp_path, format):
    table = f"iceberg.s.{format}_files"
    trino(
        f"""CREATE TABLE {table} WITH (location = 'file://{tmp_path}/t', format = '{format}',
        partitioning = ARRAY['status', 'bucket(id, 2)']) AS {ROWS.format(1)}"""
    )
    con.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{tmp_path}/t'")
    for change in (
        f"DELETE FROM {table} WHERE id % 3 = 0",
        f"ALTER TABLE {table} SET PROPERTIES partitioning = ARRAY['year(instant)']",
        f"INSERT INTO {table} {ROWS.format(2)}",
        f"UPDATE {table} SET price = price + 1 WHERE id % 7 = 1",
        f"ALTER TABLE {table} RENAME COLUMN comment TO old; "
        f"ALTER TABLE {table} ADD COLUMN comment VARCHAR",
        f"ALTER TABLE {table} ALTER COLUMN price SET DATA TYPE DECIMAL(20, 2)",
    ):
        for statement in change.split("; "):
            trino(statement)
        assert_same(trino, table, con, "t", FILTERS[:1])
    assert_same(trino, table, con, "t")
    for (snapshot,) in trino(f'SELECT snapshot_id FROM iceberg.s."{format}_files$snapshots"'):
        then = f"FOR VERSION AS OF {snapshot}"
        assert_same(trino, f"{table} {then}", con, f"t {then}", FILTERS[:1])


@pytest.mark.filterwarnings("ignore:another catalog last wrote")
def test_both_write_in_turn(trino, con, tmp_path, location):
    name = f"seed_{uuid.uuid4().hex}"
    seed = f"file://{tmp_path}/seed"
    trino(f"CREATE TABLE iceberg.s.{name} WITH (location = '{seed}') AS {ROWS.format(1)}")
    con.execute(
        f"""CREATE TABLE t WITH (table_type = 'ICEBERG', location = '{location}', partitioning =
        ARRAY['status', 'bucket(id, 2)', 'year(instant)']) AS SELECT * FROM '{seed}'"""
    )
    assert_same(trino, f"iceberg.s.{name}", con, "t", FILTERS[:1])
    turns = [
        ("DELETE FROM {} WHERE id % 3 = 0", "UPDATE t SET price = price * 2 WHERE id % 7 = 1"),
        (
            "INSERT INTO {} " + ROWS.format(2),
            "ALTER TABLE t SET PARTITION SPEC (truncate(1, status))",
        ),
        ("UPDATE {} SET status = 'x' WHERE id % 11 = 2", "OPTIMIZE t"),
        ("ALTER TABLE {} EXECUTE optimize", "ALTER TABLE t ADD COLUMN extra INT"),
    ]
    for theirs, ours in turns:
        trino(theirs.format(table := registered(trino, location)))
        assert_same(trino, table, con, "t", FILTERS[:1])
        con.execute(ours)
        assert_same(trino, registered(trino, location), con, "t")


def test_trino_reads_what_a_killed_writer_left(trino, con, warehouse_path):
    con.execute("CREATE TABLE t WITH (table_type = 'ICEBERG') AS SELECT 0 AS n")
    for last_step in itertools.count(0, 4):
        (before,) = con.execute("SELECT n FROM t").fetchone()
        writer = Writer(warehouse_path, "UPDATE t SET n = n + 1", last_step).join()
        found = trino(f"SELECT n FROM {registered(trino, f'file://{warehouse_path}/t')}")
        assert found == con.execute("SELECT n FROM t").fetchall()
        assert found in ([(before,)], [(before + 1,)])
        if "<end>" in writer.events:
            break
    con.execute("ALTER TABLE t EXECUTE expire_snapshots RETAIN LAST 1")
    assert trino(f"SELECT n FROM {registered(trino, f'file://{warehouse_path}/t')}") == found
