"""Instants on their way to and from Python. The session's zone is America/Los_Angeles."""

from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

import polars as pl
import pytest

NOON_IN_PARIS = datetime(2024, 3, 5, 12, tzinfo=ZoneInfo("Europe/Paris"))
SESSION_CLOCK = datetime(2024, 3, 5, 3)


@pytest.mark.parametrize(("zone", "hour"), [("LOCAL", 3), ("+02:00", 13), ("UTC", 11)])
def test_results_are_aware_and_in_the_sessions_zone(con, zone, hour):
    con.sql(f"SET TIME ZONE '{zone}'")
    rows = con.sql("SELECT t, array(t) AS a FROM (SELECT TIMESTAMP '2024-03-05 11:00Z' AS t) x")
    assert rows.fetchall() == [(NOON_IN_PARIS, [NOON_IN_PARIS])]
    assert rows.fetchall()[0][0].hour == hour
    assert rows.to_pandas()["t"].dt.hour.tolist() == [hour]
    assert rows.to_arrow()["t"][0].as_py() == NOON_IN_PARIS


def test_the_repeated_hour_reaches_python_as_two_hours(con):
    query = "SELECT TIMESTAMP '2024-11-03 08:30Z', TIMESTAMP '2024-11-03 09:30Z'"
    [(first, second)] = con.sql(query).fetchall()
    assert second.astimezone(UTC) - first.astimezone(UTC) == timedelta(hours=1)


def test_an_aware_parameter_lands_as_the_sessions_clock(con):
    con.sql("CREATE TABLE t (ts TIMESTAMP)")
    cursor = con.cursor()
    cursor.execute("INSERT INTO t VALUES (?)", [NOON_IN_PARIS])
    cursor.execute("SELECT ts FROM t WHERE ts = ?", [NOON_IN_PARIS])
    assert cursor.fetchall() == [(SESSION_CLOCK,)]


def test_a_registered_frame_keeps_its_instants(con):
    con.register("t", pl.DataFrame({"ts": [NOON_IN_PARIS]}))
    assert con.sql("SELECT hour(ts), ts FROM t").fetchall() == [(3, NOON_IN_PARIS)]


def test_functions_see_and_give_the_sessions_clock(con):
    def parsed(text: str) -> datetime:
        return datetime.fromisoformat(text)

    def plain(at: datetime) -> str:
        return at.isoformat()

    def aware(at: Annotated[datetime, "timestamp with local time zone"]) -> str:
        return at.isoformat()

    for function in (parsed, plain, aware):
        con.create_function(function.__name__, function)
    query = """SELECT parsed('2024-03-05T12:00+01:00'), plain(t), aware(t)
        FROM (SELECT TIMESTAMP '2024-03-05 11:00Z' AS t) x"""
    assert con.sql(query).fetchall() == [
        (SESSION_CLOCK, "2024-03-05T03:00:00", "2024-03-05T03:00:00-08:00")
    ]
    con.sql("SET TIME ZONE 'Asia/Tokyo'")
    assert con.sql(query).fetchall()[0][0] == datetime(2024, 3, 5, 20)
