"""An aggregate over a moving frame gives what GROUP BY gives for the frame's rows."""

import pytest

from warre.exec.operators.window import aggregates, partitions

ROWS = """
CREATE TABLE t AS
SELECT id, id DIV 75 AS g, nullif(pmod(hash(id * 7919), 13), 5) AS n,
  CASE id WHEN 70 THEN double('NaN') WHEN 90 THEN double('Infinity') WHEN 9 THEN 1e30
  ELSE nullif(pmod(hash(id * 104729), 11), 3) / 4 END AS x
FROM range(110)
"""
CALLS = [
    *("var_pop(x)", "stddev_samp(n + 1e9)", "var_pop(-1e200)", "corr(x, n)", "regr_sxy(n, x)"),
    *("skewness(n)", "kurtosis(n)", "median(x)", "percentile(n, 0.3)"),
    *("percentile_approx(n, 0.4)", "percentile_disc(x, 0.3, true)"),
    *("count(DISTINCT x)", "count(DISTINCT n, x)", "sum(DISTINCT n)", "avg(DISTINCT x)"),
]


def near(value):
    return None if value is None else pytest.approx(value, rel=1e-6, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("frame", "condition", "fits_memory"),
    [
        ("ROWS BETWEEN 6 PRECEDING AND 1 FOLLOWING", "b.id - a.id BETWEEN -6 AND 1", True),
        ("ROWS CURRENT ROW", "b.id = a.id", True),
        ("ROWS UNBOUNDED PRECEDING", "b.id <= a.id", True),
        ("RANGE BETWEEN 45 PRECEDING AND 2 FOLLOWING", "b.id - a.id BETWEEN -45 AND 2", False),
    ],
)
def test_a_frame_is_a_group_of_its_rows(con, monkeypatch, frame, condition, fits_memory):
    con.sql(ROWS)
    pairs = f"SELECT a.id, b.n, b.x FROM t a JOIN t b ON a.g = b.g AND {condition}"
    grouped = f"SELECT {', '.join(CALLS)} FROM ({pairs}) p GROUP BY id ORDER BY id"
    expected = con.sql(grouped).fetchall()
    monkeypatch.setattr(aggregates, "_FRAMES_TO_MERGE", 45)
    monkeypatch.setattr(aggregates, "_FRAMES_TO_RANK", 45)
    if not fits_memory:
        monkeypatch.setattr(partitions, "_operator_memory", lambda _: 2000)
    calls = ", ".join(f"{call} OVER w" for call in CALLS)
    window = f"PARTITION BY g ORDER BY id {frame}"
    found = con.sql(f"SELECT {calls} FROM t WINDOW w AS ({window}) ORDER BY id").fetchall()
    for row, expected_row in zip(found, expected, strict=True):
        assert list(row) == [near(value) for value in expected_row]


def test_a_frame_of_months_may_move_back(con):
    """A month before 30 March, 23:00, is after a month before 31 March, 01:00."""
    query = """
    SELECT count(DISTINCT n) OVER w, median(n) OVER w, var_pop(n) OVER w
    FROM (VALUES ('2023-02-28 12:00:00', 9), ('2023-03-30 23:00:00', 3), ('2023-03-31 01:00:00', 3))
      AS t(ts, n)
    WINDOW w AS (ORDER BY CAST(ts AS TIMESTAMP) RANGE INTERVAL 1 MONTH PRECEDING) ORDER BY ts
    """
    assert con.sql(query).fetchall() == [(1, 9.0, 0.0), (1, 3.0, 0.0), (2, 3.0, 8.0)]
