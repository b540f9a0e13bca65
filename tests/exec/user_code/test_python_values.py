"""Annotations, values and errors, with the row loop run in this process."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
import polars as pl
import pytest

import warre
from warre.core.errors import DataError, SemanticError, UserCodeError
from warre.core.types.data_types import polars_type
from warre.udfs.python.callee import read_callee
from warre.udfs.worker.row_calls import call_rows


@dataclass
class Visit:
    Page: str
    seconds: list[Annotated[int, "int"]]


class Point(NamedTuple):
    x: float
    y: float | None


class Options(TypedDict):
    depth: NotRequired[int]


@dataclass
class Tree:
    children: list["Tree"]


def call(function, *columns):
    arguments = [pl.Series(column) for column in columns]
    return call_rows("f", read_callee("f", function), arguments, len(arguments[0]))


def returned(annotation, *values):
    def give(position: int) -> annotation:
        return values[position]

    return call(give, range(len(values)))


@pytest.mark.parametrize(
    ("annotation", "sql", "values"),
    [
        (bool, "boolean", [True, False]),
        (int, "bigint", [-(2**63), 2**63 - 1]),
        (Annotated[int, "tinyint"], "tinyint", [-128, 127]),
        (Annotated[int, "interval_year_month"], "interval_year_month", [14]),
        (float, "double", [0.1, float("inf")]),
        (Annotated[float, "float"], "float", [0.5]),
        (str, "string", ["", "é\0"]),
        (Literal["a", "b"], "string", ["a"]),
        (Annotated[str, "varchar(3)"], "varchar(3)", ["ab "]),
        (bytes, "binary", [b"\xff"]),
        (Decimal, "decimal(38,18)", [Decimal("12345678901234567890.123456789012345678")]),
        (Annotated[Decimal, "decimal(5,2)"], "decimal(5,2)", [Decimal("-999.99")]),
        (date, "date", [date.min, date.max]),
        (datetime, "timestamp", [datetime.min, datetime.max]),
        (timedelta, "interval_day_time", [timedelta(days=-1, microseconds=1)]),
        (Sequence[str | None], "array<string>", [[], ["a", None]]),
        (tuple[list[date], ...], "array<array<date>>", [([date.max], None, [])]),
        (list[Decimal], "array<decimal(38,18)>", [[Decimal("1.5"), None]]),
        (dict[str, list[int]], "map<string,array<bigint>>", [{}, {"a": [1], None: None}]),
        (Visit, "struct<page:string,seconds:array<int>>", [Visit("/", [1]), Visit(None, None)]),
        (list[Point], "array<struct<x:double,y:double>>", [[Point(1.0, None), None]]),
        (Options, "struct<depth:bigint>", [{"depth": 1}]),
        (Annotated[dict, "struct<a:int>"], "struct<a:int>", [{"a": 1}]),
    ],
)
def test_values_cross_in_both_directions(annotation, sql, values):
    seen = []

    def note(value: annotation) -> annotation:
        seen.append(value)
        return value

    column = returned(annotation, None, *values)
    result_type = read_callee("f", note).result.sql
    assert str(result_type) == sql
    assert column.dtype == polars_type(result_type)
    assert call(note, column).equals(column)
    assert seen == values
    assert list(map(type, seen)) == list(map(type, values))
    assert call(note, column[:1]).equals(column[:1], check_dtypes=True)


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (float, 3, 3.0),
        (int, np.int32(3), 3),
        (bool, np.True_, True),
        (Annotated[Decimal, "decimal(3,2)"], Decimal("1.005"), Decimal("1.01")),
        (Annotated[str, "char(3)"], "ab cd", "ab"),
        (
            datetime,
            datetime(2020, 1, 1, 2, 0, 0, 0, timezone(timedelta(hours=2))),
            datetime(2020, 1, 1),
        ),
        (Point, (1, 2), {"x": 1.0, "y": 2.0}),
        (Options, {}, {"depth": None}),
    ],
)
def test_a_near_type_is_converted(annotation, value, expected):
    assert returned(annotation, value).to_list() == [expected]


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (int, [1], r"returned \[1\], which is of type list, .* int \(SQL bigint\)"),
        (int, 1.5, "1.5, which is of type float"),
        (int, "1", "'1', which is of type str"),
        (int, 2**63, "out of range"),
        (Annotated[int, "tinyint"], 128, "out of range"),
        (str, 1, "of type int"),
        (str, "\ud800", "not valid Unicode"),
        (bool, 1, "of type int"),
        (date, datetime(2020, 1, 1), "of type datetime"),
        (Annotated[Decimal, "decimal(3,2)"], Decimal("9.995"), "out of range"),
        (Decimal, Decimal("NaN"), "not a number"),
        (list[str], "ab", "of type str"),
        (list[int], [1, "x"], "whose member 'x' is of type str"),
        (Point, {"z": 1}, "of type dict"),
    ],
)
def test_a_wrong_result_is_named_with_its_call(annotation, value, message):
    with pytest.raises(UserCodeError, match=rf"f\(position=1\) .*{message}"):
        returned(annotation, None, value, None)


@pytest.mark.parametrize("good", [True, 1, 1.5, "a", b"b", date.min])
def test_no_wrong_result_hides_behind_a_right_one(good):
    def outcome(*values):
        try:
            return returned(type(good), *values)[-1]
        except UserCodeError:
            return "refused"

    others = [True, 2, 2**70, 2.0, "2", b"2", [2], Decimal(2), date.max, datetime.max, object()]
    assert [outcome(good, other) for other in others] == [outcome(other) for other in others]


def test_null_skips_the_call_unless_the_parameter_admits_none():
    def show(a: int, b: int | None) -> str:
        return f"{a} {b}"

    assert call(show, [None, 1, None, 2], [5, None, None, 6]).to_list() == [
        None, "1 None", None, "2 6"
    ]  # fmt: skip


@pytest.mark.parametrize("error", [ValueError("no"), StopIteration(), SystemExit(0)])
def test_an_exception_shows_the_arguments_and_only_the_users_frames(error):
    def fussy(n: int, tags: list[str]) -> int:
        tags.clear()
        if n == 2:
            raise error
        return n

    with pytest.raises(UserCodeError) as failure:
        call(fussy, [None, 1, 2, 3], [["z"], ["a"], ["b"], ["c"]])
    assert f"f(n=2, tags=['b']) raised {type(error).__name__}" in str(failure.value)
    assert str(failure.value).count('File "') == 1
    assert "raise error" in str(failure.value)


def test_a_date_that_python_cannot_hold_is_an_error():
    def year(day: date) -> int:
        return day.year

    with pytest.raises(DataError, match="argument day of f"):
        call(year, pl.Series([-800_000], dtype=pl.Int32).cast(pl.Date))


def test_a_missing_annotation_shows_what_to_write():
    def repeat(text, times: int = 2):
        return text * times

    with pytest.raises(SemanticError) as failure:
        warre.udf(repeat)
    assert "no type annotation for text, its result" in str(failure.value)
    assert "def repeat(text: str, times: int = 2) -> str:" in str(failure.value)


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (list, r"no SQL type matches list; use .*list\[T\]"),
        (int | str, "no SQL type matches"),
        (Tree, "contains itself"),
        (Annotated[float, "decimal(5,2)"], r"write Annotated\[Decimal, 'decimal\(5,2\)'\]"),
        ("Missing", "name 'Missing' is not defined"),
    ],
)
def test_an_annotation_with_no_sql_type_is_refused(annotation, message):
    with pytest.raises(SemanticError, match=message):
        returned(annotation, None)


def test_the_decorator_leaves_a_function_callable():
    @warre.udf
    def double(n: int) -> int:
        return 2 * n

    assert double(2) == 4
