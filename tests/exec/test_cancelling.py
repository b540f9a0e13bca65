"""A cancel stops long work inside one batch. Each test counts the steps taken after it."""

import json
import threading

import polars as pl
import pytest

from warre.core.cancel_points import cancelled_by, with_cancel_points
from warre.core.context import Cancellation
from warre.core.errors import Cancelled
from warre.core.frames.batch_kernels import map_distinct
from warre.storage.formats.json import documents
from warre.udfs.kernels import specializing

ROWS = 3000


def cancel_at_first_call(session, monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)

    def counted(*arguments):
        session.cancel()
        calls.append(arguments)
        return real(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


def test_regexes_that_differ_by_row(session, monkeypatch):
    calls = cancel_at_first_call(session, monkeypatch, specializing, "_lower_row")
    numbers = f"(SELECT posexplode(split(space({ROWS}), ' ')) AS (n, s)) t"
    with pytest.raises(Cancelled):
        session.execute(f"SELECT count(regexp_extract(s, concat('(a)', n), 1)) FROM {numbers}")
    assert len(calls) < ROWS // 2


@pytest.mark.parametrize("is_inferring", [True, False])
def test_json_that_python_parses(session, monkeypatch, tmp_path, is_inferring):
    (path := tmp_path / "rows.json").write_text(f"{json.dumps({'n': 1}) * ROWS}\n")
    statement = f"CREATE EXTERNAL TABLE t STORED AS JSON LOCATION '{path}'"
    if not is_inferring:
        session.execute(statement)
        statement = "SELECT sum(n) FROM t"
    calls = cancel_at_first_call(session, monkeypatch, documents._DECODER, "raw_decode")
    with pytest.raises(Cancelled):
        session.execute(statement)
    assert len(calls) < ROWS // 2


def test_a_python_function_over_values():
    cancellation, seen = Cancellation(), []
    with cancelled_by(cancellation.check), pytest.raises(Cancelled):
        map_distinct(
            lambda n: seen.append(n) or cancellation.cancel(), [pl.Series(range(ROWS))], pl.Int64()
        )
    assert len(seen) < ROWS // 2


def test_a_kernel_that_outlives_its_statement_is_not_cancelled_with_it():
    cancellation = Cancellation()
    with cancelled_by(cancellation.check):
        kernel = with_cancel_points(lambda: 7)
    cancellation.cancel()
    assert kernel() == 7


def test_a_join_whose_endless_pairs_all_fail_its_test(session):
    rows = "(SELECT id % 2 AS k, id FROM range(100000))"
    query = f"SELECT count(*) FROM {rows} a JOIN {rows} b ON a.k = b.k AND hash(a.id, b.id) = 0.5"
    threading.Timer(1, session.cancel).start()
    with pytest.raises(Cancelled):
        session.execute(query)
