"""Warre reads each version of the Delta tables that Trino writes as Trino did."""

import pytest

from support.trino_server import trino_server
from warre.storage.fs.filesystem import entries
from warre.storage.lake.metadata import read_whole

ROWS = """SELECT orderkey AS id, CAST(totalprice AS DECIMAL(12, 2)) AS price, comment,
    CAST(with_timezone(CAST(orderdate AS TIMESTAMP(3)) + INTERVAL '0.125' SECOND, 'UTC')
        AS TIMESTAMP(3) WITH TIME ZONE) AS instant,
    CAST(orderdate AS TIMESTAMP(6)) + INTERVAL '150' MINUTE AS clock,
    CAST(ROW(custkey, ARRAY[ROW(clerk)])
        AS ROW(number BIGINT, clerks ARRAY(ROW(name VARCHAR)))) AS buyer,
    MAP(ARRAY['k'], ARRAY[CAST(ROW(shippriority) AS ROW(rank INTEGER))]) AS notes,
    date_trunc('year', orderdate) AS year, nullif(orderstatus || '/ %', 'P/ %') AS status
    FROM tpch.tiny.orders WHERE orderkey % 50 = {}"""
QUERY = """SELECT id, CAST(price AS VARCHAR), comment, to_unixtime(instant), hour(clock),
    buyer.number, buyer.clerks[1].name, notes['k'].rank, CAST(year AS VARCHAR), status FROM {}"""
FILTERS = (
    "price > 200000.5",
    "id < 9000 AND status = 'F/ %'",
    "status IS NULL",
    "year(year) = 1995",
    "instant >= TIMESTAMP '1997-01-01 00:00:00.125 UTC' AND clock < DATE '1998-01-01'",
)


@pytest.fixture(scope="module")
def trino(tmp_path_factory, s3_endpoint):
    with trino_server(tmp_path_factory.mktemp("trino"), s3_endpoint) as run:
        run("CREATE SCHEMA delta.s")
        yield run


@pytest.mark.parametrize(
    ("mapping", "keys"), [("NONE", "'year', 'status'"), ("NAME", "'year'"), ("ID", "'status'")]
)
def test_every_version_has_the_rows_that_trino_read(trino, con, bucket, mapping, keys):
    table = f"delta.s.t_{mapping}"
    changes = [
        f"""CREATE TABLE {table} WITH (location = '{bucket}/t', checkpoint_interval = 3,
        partitioned_by = ARRAY[{keys}], column_mapping_mode = '{mapping}') AS {ROWS.format(0)}""",
        f"INSERT INTO {table} {ROWS.format(1)}",
        f"DELETE FROM {table} WHERE id % 7 = 0",
        f"UPDATE {table} SET comment = 'é' WHERE id % 3 = 0",
        f"ALTER TABLE {table} ADD COLUMN later INTEGER",
    ]
    if mapping != "NONE":  # Trino cannot read a mapped table that has a TIMESTAMP
        zoned = "TIMESTAMP(3) WITH TIME ZONE) + INTERVAL '150'"
        changes = [each.replace("TIMESTAMP(6)) + INTERVAL '150'", zoned) for each in changes]
        con.execute("SET TIME ZONE 'UTC'")
        changes += [
            f"ALTER TABLE {table} RENAME COLUMN later TO latest",
            f"ALTER TABLE {table} RENAME COLUMN comment TO later",
            f"ALTER TABLE {table} DROP COLUMN latest",
        ]
    changes.append(f"ALTER TABLE {table} EXECUTE optimize")
    con.execute("SET warre.dialect=trino")
    query, versions = QUERY, {}
    for change in changes:
        trino(change)
        con.execute(f"CREATE EXTERNAL TABLE IF NOT EXISTS t STORED BY DELTA LOCATION '{bucket}/t'")
        ((version,),) = con.execute('SELECT max(version) FROM "t$history"').fetchall()
        query = query.replace("comment", "later") if "RENAME COLUMN comment" in change else query
        versions[query.format(f"t FOR VERSION AS OF {version}")] = set(trino(query.format(table)))
    for query, rows in versions.items():
        assert set(con.execute(query).fetchall()) == rows
    for condition in FILTERS:
        found = con.execute(f"SELECT id FROM t WHERE {condition}").fetchall()
        assert set(found) == set(trino(f"SELECT id FROM {table} WHERE {condition}")), condition
    assert any("checkpoint.parquet" in each.name for each in entries(f"{bucket}/t/_delta_log"))


def test_a_mapped_table_whose_protocol_leaves_that_out_has_its_rows(trino, con, bucket):
    rows = "SELECT 1 AS n, TIMESTAMP '2024-01-01 00:00:00.000000' AS clock, 'x' AS p"
    trino(
        f"""CREATE TABLE delta.s.odd WITH (location = '{bucket}/t', partitioned_by = ARRAY['p'],
        column_mapping_mode = 'NAME') AS {rows}"""
    )
    assert b'columnMapping"' not in read_whole(f"{bucket}/t/_delta_log/{0:020}.json")
    assert con.execute(f"SELECT n, year(clock), p FROM '{bucket}/t'").fetchall() == [(1, 2024, "x")]
