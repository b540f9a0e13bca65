"""Tests a value against thousands of constants, which stay one value and one set throughout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    INT,
    INTEGERS,
    STRING,
    ArrayType,
    DataType,
    polars_type,
)
from warre.sql.expr.nodes import Call, Expr, Literal
from warre.udfs.binding import Scalar

FEWEST_MEMBERS = 500

# Polars hashes a set anew for each row group, so a larger one is tested after its scan.
_MOST_TEXTS_IN_A_SCAN = 5_000
_MOST_NUMBERS_IN_A_SCAN = 20_000


@dataclass(frozen=True, eq=False)
class Members(Literal):
    """The list of an IN: all texts or all BIGINTs, and no NULL."""

    @classmethod
    def of(cls, values: Sequence[str] | Sequence[int]) -> Members:
        return cls(tuple(values), ArrayType(STRING if isinstance(values[0], str) else BIGINT))

    def literals(self) -> list[Literal]:
        """Each with the type that it would have if it were written alone."""
        return [
            Literal(value, STRING if isinstance(value, str) else _integer_type(value))
            for value in self.value
        ]

    def holding(self, subject: Expr) -> Call | None:
        """`subject IN members`, unless the comparison needs a cast."""
        are_texts = self.type == ArrayType(STRING)
        if not (subject.type is STRING if are_texts else subject.type in INTEGERS):
            return None
        # A number beyond the subject's type becomes NULL, and could match nothing anyway.
        members = pl.Series(self.value).cast(polars_type(subject.type), strict=False).drop_nulls()
        return Call("is_among", (subject, self), BOOLEAN, membership(subject.type, members))


def membership(data_type: DataType, members: pl.Series) -> Scalar:
    """Whether the first argument is one of the members. Any other argument is only shown."""
    most = _MOST_TEXTS_IN_A_SCAN if data_type is STRING else _MOST_NUMBERS_IN_A_SCAN

    def lower(value: pl.Expr, *_: pl.Expr) -> pl.Expr:
        return value.is_in(pl.lit(members).implode())

    return Scalar((data_type,), BOOLEAN, lower, plain=len(members) <= most)


def _integer_type(value: int) -> DataType:
    return INT if abs(value) < 2**31 else BIGINT
