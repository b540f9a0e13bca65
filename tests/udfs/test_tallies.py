"""Percentiles agree with NumPy's on every route by which values are sorted."""

import numpy as np
import polars as pl
import pytest

from warre.udfs.kernels import tallies


@pytest.mark.parametrize("groups", [1, 3, 400])
@pytest.mark.parametrize("least_for_numpy", [0, 10**9])
def test_percentiles_of_groups(con, tmp_path, monkeypatch, groups, least_for_numpy):
    monkeypatch.setattr(tallies, "_VALUES_WORTH_NUMPY", least_for_numpy)
    rng = np.random.default_rng(groups)
    rows = pl.DataFrame({"k": rng.integers(0, groups, 2000), "x": rng.integers(-50, 50, 2000) / 4})
    blanks = pl.DataFrame({"k": [-1, 0], "x": [None, None]})
    rows.vstack(blanks).write_parquet(tmp_path / "a.parquet")
    found = con.sql(
        "SELECT k, percentile(x, 0.3), percentile_disc(x, 0.5) "
        f"FROM '{tmp_path}/a.parquet' GROUP BY k ORDER BY k"
    ).fetchall()
    expected = [
        (k, pytest.approx(np.quantile(x, 0.3)), np.quantile(x, 0.5, method="inverted_cdf"))
        for k, x in rows.group_by("k").agg("x").sort("k").rows()
    ]
    assert found == [(-1, None, None), *expected]
