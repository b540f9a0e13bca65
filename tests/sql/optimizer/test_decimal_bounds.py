from decimal import Decimal

import pytest

import warre
from warre.storage.read import statistics

TOTAL = "SELECT sum(price * rate * rate) FROM sales"


@pytest.fixture
def sales(con, monkeypatch):
    monkeypatch.setattr(statistics, "_SIZE_WORTH_A_RANGE", 0)
    con.sql("CREATE TABLE sales (price DECIMAL(20, 2), rate DECIMAL(15, 2))")
    con.sql("INSERT INTO sales VALUES (-12.50, 0.20), (3.00, 0.10)")
    return con


def plan_of(con):
    return "\n".join(con.sql(f"EXPLAIN {TOTAL}").to_polars().to_series())


def test_small_values_need_no_checks(sales):
    assert "at_most(price, 12.50) * at_most(rate, 0.20)" in plan_of(sales)
    assert sales.sql(TOTAL).to_polars().item() == Decimal("-0.47")


def test_large_values_still_overflow(sales):
    sales.sql("INSERT INTO sales VALUES (999999999999999999, 9999999999999)")
    with pytest.raises(warre.DataError, match="overflows"):
        sales.sql(TOTAL)


def test_one_file_without_statistics_leaves_a_column_unbounded(sales):
    sales.sql("INSERT INTO sales VALUES (NULL, 0.30)")
    assert "(price * at_most(rate, 0.30))" in plan_of(sales)
