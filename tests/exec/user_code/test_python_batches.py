"""Functions of whole columns, with the calls made in this process."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.typing import NDArray

from warre.core.errors import SemanticError, UserCodeError
from warre.core.types.data_types import polars_type
from warre.core.types.names import parse_type
from warre.udfs.python.callee import read_callee
from warre.udfs.worker.batch_calls import call_batch

KINDS = [pl.Series, pa.Array, np.ndarray, pd.Series]
VALUES = {
    "boolean": [True, False],
    "tinyint": [-128, 127],
    "bigint": [2**63 - 1, 1],
    "float": [0.5, -1.0],
    "double": [0.1, float("inf")],
    "decimal(5,2)": [Decimal("-999.99"), Decimal(1)],
    "string": ["", "é"],
    "varchar(2)": ["ab", ""],
    "binary": [b"\xff", b""],
    "date": [date(1500, 1, 1), date.max],
    "timestamp": [datetime(1500, 1, 1), datetime.max],
    "interval_day_time": [timedelta(days=-1, microseconds=1), timedelta()],
    "array<int>": [[1, None], []],
    "map<string,int>": [[{"key": "a", "value": 1}], []],
    "struct<a:int,b:string>": [{"a": 1, "b": None}, {"a": None, "b": "x"}],
}


def call(function, values, sql="bigint"):
    data_type = parse_type(sql)
    column = pl.Series(values, dtype=polars_type(data_type))
    return call_batch("f", read_callee("f", function), [column], [data_type]).to_list()


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__module__)
@pytest.mark.parametrize("sql", VALUES)
def test_a_column_crosses_in_both_directions_without_its_nulls(kind, sql):
    def same(column: kind) -> Annotated[kind, sql]:
        assert isinstance(column, kind)
        assert len(column) == 2
        return column

    assert call(same, [None, *VALUES[sql]], sql) == [None, *VALUES[sql]]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__module__)
@pytest.mark.parametrize("sql", VALUES)
def test_a_column_that_admits_none_keeps_its_nulls(kind, sql):
    def same(column: kind | None) -> Annotated[kind, sql]:
        assert len(column) == 3
        return column

    first, *rest = call(same, [None, *VALUES[sql]], sql)
    assert math.isnan(first) if kind is np.ndarray and sql in ("float", "double") else first is None
    assert rest == VALUES[sql]


def test_an_array_class_names_its_type():
    def halves(column: pa.Int64Array) -> NDArray[np.float64]:
        return column.to_numpy() / 2

    assert call(halves, [1, 2]) == [0.5, 1.0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda column: column[:1], "returned 1 values for 2 rows"),
        (lambda column: 7, "returned 7, which is of type int, but .* a column"),
        (lambda column: column.cast(str), r"f\(column=1\) returned '1', which is of type str"),
        (lambda column: column * 100, r"f\(column=2\) returned 200, which is out of range"),
        (lambda column: 1 / 0, r"f\(column=\[1, 2\]\) raised ZeroDivisionError"),
    ],
)
def test_a_faulty_batch_is_named(body, message):
    def f(column: pl.Series) -> Annotated[pl.Series, "tinyint"]:
        return body(column)

    with pytest.raises(UserCodeError, match=message):
        call(f, [1, 2])


def test_a_result_needs_its_type():
    def same(column: pl.Series) -> pl.Series:
        return column

    with pytest.raises(SemanticError, match="returns="):
        read_callee("f", same)
