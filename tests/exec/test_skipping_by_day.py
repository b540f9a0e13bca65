"""A test of a time's day or year skips row groups, and no row that passes it."""

import re
from datetime import datetime

import polars as pl
import pytest

import warre


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    clock = pl.datetime_range(datetime(2023, 12, 24), datetime(2024, 1, 8), "1h")
    rows = pl.select(clock=clock, instant=clock.dt.replace_time_zone("UTC"), day=clock.dt.date())
    rows.write_parquet(path := folder / "hours.parquet", row_group_size=3)
    with warre.connect(folder / "warehouse") as con:
        con.sql("CREATE EXTERNAL TABLE hours STORED AS PARQUET LOCATION ?", [str(path)])
    return folder / "warehouse"


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
@pytest.mark.parametrize("column", ["clock", "instant", "day"])
def test_a_day_or_a_year_skips_other_row_groups(warehouse, zone, column):
    with warre.connect(warehouse, {"hive.local.time.zone": zone}) as con:
        for test in [
            *(f"to_date({column}) {op} '2024-01-01'" for op in ("=", "<", "<=", ">", ">=")),
            f"year({column}) < 2024",
            f"2024 = year({column})",
            f"CAST({column} AS DATE) BETWEEN '2023-12-25' AND '2023-12-26'",
        ]:
            query = f"SELECT count(*) FROM hours WHERE {test}"
            expected = con.sql(f"SELECT sum(if({test}, 1, 0)) FROM hours").fetchall()
            assert con.sql(query).fetchall() == expected, test
            plan = str(con.sql(f"EXPLAIN ANALYZE {query}").fetchall())
            assert re.search(r"row groups skipped: \d\d", plan), test


def test_the_last_day_of_the_calendar_bounds_nothing(warehouse):
    query = "SELECT count(*) FROM hours WHERE to_date(instant) <= '9999-12-31' AND year(day) > 0"
    with warre.connect(warehouse) as con:
        assert con.sql(query).fetchall() == [(361,)]
