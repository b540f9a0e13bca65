"""Each short cut is taken where it should be, and gives the answer of the long way."""

import re
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import warre

ROWS = 150_000


@pytest.fixture(scope="module")
def con(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    n = pl.int_range(ROWS)
    for part, shop in enumerate(["a", "b", "__HIVE_DEFAULT_PARTITION__"]):
        (folder / "sales" / f"shop={shop}").mkdir(parents=True)
        pl.select(
            id=(n.hash(part) // 2).cast(pl.Int64),
            item=pl.when(n % 97 > 0).then(n % 1000),
            day=pl.lit(date(2020, 1, 1)) + pl.duration(days=n // 1000 + part),
            price=(n % 500).cast(pl.Decimal(7, 2)),
            colour=pl.format("colour {}", n % 7),
        ).write_parquet(folder / f"sales/shop={shop}/rows.parquet", row_group_size=20_000)
    with warre.connect(folder / "warehouse") as con:
        location = [str(folder / "sales")]
        con.sql("CREATE EXTERNAL TABLE sales STORED AS PARQUET LOCATION ?", location)
        con.sql(
            "CREATE EXTERNAL TABLE narrow (item TINYINT) PARTITIONED BY (shop STRING)"
            " STORED AS PARQUET LOCATION ?",
            location,
        )
        con.sql("CREATE TABLE items (item BIGINT, kind STRING)")
        con.sql("INSERT INTO items VALUES (1,'x'), (5,'x'), (NULL,'x'), (7,'y'), (7,'y'), (8,'z')")
        con.sql(
            "CREATE TABLE kinds AS SELECT CAST(pos % 1000 AS BIGINT) AS item,"
            " IF(pos % 3 = 0, 'x', 'y') AS kind FROM (SELECT posexplode(split(space(1200), ' '))) n"
        )
        yield con


def plan_of(con, query):
    """What ran, once the answer has proved to be that without the optimizer."""
    con.sql("SET warre.optimizer=off")
    expected = con.sql(query).to_polars()
    con.sql("SET warre.optimizer=on")
    assert_frame_equal(con.sql(query).to_polars(), expected, check_row_order=False)
    return "\n".join(con.sql(f"EXPLAIN ANALYZE {query}").to_polars().to_series())


@pytest.mark.parametrize(
    ("query", "reads_rows"),
    [
        ("SELECT count(*), min(day), max(price), max(item), min(shop) FROM sales", False),
        ("SELECT shop, count(1), min(id) FROM sales GROUP BY shop", False),
        ("SELECT count(*) FROM sales WHERE shop = 'b'", False),
        ("SELECT count(*), max(day) FROM sales WHERE shop = 'none'", True),
        ("SELECT count(*) FROM sales WHERE item = 3", True),
        ("SELECT count(item) FROM sales", True),
        ("SELECT count(colour), count(day) FROM sales", False),
        ("SELECT count(item) FROM narrow", True),
        ("SELECT max(colour) FROM sales", True),
        ("SELECT max(item + 1) FROM sales", True),
        ("SELECT max(item) FROM narrow", True),
    ],
)
def test_aggregates_from_footers(con, query, reads_rows):
    assert ("Scan" in plan_of(con, query)) == reads_rows


@pytest.mark.parametrize(
    ("rest", "joins"),
    [
        ("JOIN items i ON s.item = i.item AND kind = 'x'", False),
        ("JOIN items i ON s.item = i.item AND kind = 'y'", True),
        ("JOIN items i ON s.item <=> i.item AND kind = 'x'", True),
        ("JOIN items i ON s.item + 1 = i.item AND kind = 'z'", False),
        ("LEFT SEMI JOIN items i ON s.item = i.item", False),
        ("WHERE NOT EXISTS (SELECT 1 FROM items i WHERE s.item = i.item)", True),
    ],
)
def test_a_join_that_only_filters_is_a_filter(con, rest, joins):
    assert ("Join" in plan_of(con, f"SELECT count(*), sum(price) FROM sales s {rest}")) == joins


def test_keys_do_not_settle_a_side_that_is_padded_with_nulls(con):
    padded = "SELECT s.item FROM sales s FULL JOIN items k ON s.item = k.item + 5000"
    query = f"SELECT count(*) FROM ({padded}) p LEFT SEMI JOIN items i ON p.item = i.item"
    assert "Filter" in plan_of(con, query)


def test_an_empty_side_spares_the_other(con):
    query = "SELECT count(*) FROM sales s JOIN items i ON s.item = i.item WHERE kind = 'none'"
    assert "default.sales" not in plan_of(con, query)


@pytest.mark.parametrize(("second", "scans"), [("kind = 'x'", 1), ("kind = 'y'", 2)])
def test_a_repeated_side_is_read_once(con, second, scans):
    branch = "SELECT kind, price FROM sales s JOIN items i ON s.item = i.item WHERE {}"
    query = " UNION ALL ".join(map(branch.format, ["kind = 'x'", second]))
    assert plan_of(con, query).count("Scan default.items") == scans


@pytest.mark.parametrize(
    ("calls", "keys", "is_early"),
    [
        ("count(*), count(s.item), sum(price), avg(price), avg(s.item), max(day)", "kind", True),
        ("sum(s.item), min(colour)", "kind WITH ROLLUP", True),
        ("sum(IF(kind = 'y', price, 1)), count(CASE kind WHEN 'x' THEN 1 END)", "i.item", True),
        ("sum(CASE WHEN kind = 'y' THEN price END), avg(CAST(price AS DOUBLE))", "i.item", True),
        ("sum(price)", "kind, id", False),
        ("sum(price), max(kind)", "i.item", False),
        ("collect_set(colour)[0] IS NULL", "kind", False),
    ],
)
def test_aggregating_before_a_join(con, calls, keys, is_early):
    query = f"SELECT {calls} FROM sales s JOIN kinds i ON s.item = i.item GROUP BY {keys}"
    assert ("_state0" in plan_of(con, query)) == is_early


@pytest.mark.parametrize(
    ("call", "is_joined"),
    [
        ("sum(price) OVER (PARTITION BY item)", True),
        ("avg(price) OVER (PARTITION BY shop, colour)", True),
        ("count(DISTINCT colour) OVER (PARTITION BY day)", True),
        ("max(item) OVER () - count(item) OVER (PARTITION BY shop)", True),
        ("sum(item) OVER (PARTITION BY day ORDER BY id)", False),
    ],
)
def test_totals_of_whole_partitions_are_joined_to_the_rows(con, call, is_joined):
    plan = plan_of(con, f"SELECT id, {call} FROM sales")
    assert ("Window" not in plan) == is_joined


def test_a_with_query_below_joined_totals_still_runs_once(con):
    query = """
        WITH drawn AS (SELECT id, rand() AS r FROM sales)
        SELECT count(*) FROM drawn a
        JOIN (SELECT id, r, max(r) OVER () AS most FROM drawn) b ON a.id = b.id
        WHERE a.r = b.r AND a.r <= most"""
    assert con.sql(query).fetchall() == [(3 * ROWS,)]


@pytest.mark.parametrize(
    "rest",
    [
        "JOIN sales b ON a.colour = b.colour AND a.id = b.id + 0",
        "LEFT JOIN sales b ON a.id - 0 = b.id AND a.colour = b.colour",
        "JOIN sales b ON a.colour = b.colour AND a.id = CAST(CAST(b.id AS STRING) AS BIGINT)",
    ],
)
def test_a_key_that_may_fail_is_hashed_beside_a_weak_one(con, rest):
    query = f"SELECT count(b.colour) FROM sales a {rest}"
    assert re.search(r"Join \w+ on \w+ = \w+ AND \w+ = \w+$", plan_of(con, query), re.MULTILINE)
    assert con.sql(query).fetchall() == [(3 * ROWS,)]


@pytest.mark.parametrize(
    "test",
    [
        "k.item > s.item",
        "s.item >= k.item + 0.5D",
        "if(s.item % 2 = 0, 'x', 'y') = k.kind AND s.item < k.item AND s.price > 3",
        "if(s.item < 9, 'x', NULL) <=> nullif(k.kind, 'y') AND s.item <> least(k.item, 0)",
    ],
)
@pytest.mark.parametrize("kind", ["SEMI", "ANTI"])
def test_a_comparison_with_any_row_is_one_with_the_extremes(con, kind, test):
    rows = "(SELECT * FROM sales WHERE day < DATE '2020-01-12')"
    query = f"SELECT count(*), sum(price) FROM {rows} s LEFT {kind} JOIN kinds k ON {test}"
    assert re.search(r"Reduce \[m(in|ax)", plan_of(con, query))


def test_a_long_offset_sorts_all_the_rows(con):
    assert "range(id)" in plan_of(con, "SELECT id FROM sales ORDER BY id LIMIT 5 OFFSET 30000")
    assert "range" not in plan_of(con, "SELECT id FROM sales ORDER BY id LIMIT 5 OFFSET 300")


def test_a_limit_opens_only_the_first_of_many_small_files(con, tmp_path):
    for n in range(100):
        pl.DataFrame({"n": [n]}).write_parquet(tmp_path / f"{n:02}.parquet")
    con.sql("CREATE EXTERNAL TABLE small (n BIGINT) STORED AS PARQUET LOCATION ?", [str(tmp_path)])
    con.sql("SET warre.workers=1")  # tasks run ahead by twice the workers
    assert re.search(r"files read: (16|32)\b", plan_of(con, "SELECT n FROM small LIMIT 3"))
    con.sql("RESET warre.workers")
    rare = con.sql("SELECT n FROM small WHERE n % 30 = 0 LIMIT 1, 3")
    assert rare.fetchall() == [(30,), (60,), (90,)]
    assert "Stage 1: map, 1 task" in plan_of(con, "SELECT sum(n) FROM small")
