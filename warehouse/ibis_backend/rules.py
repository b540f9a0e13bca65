"""What the compiler's families of rules share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import ibis.expr.operations as ops
import sqlglot as sg
import sqlglot.expressions as sge
from ibis.backends.sql.compilers.base import NULL
from ibis.backends.sql.compilers.trino import TrinoCompiler
from ibis.common.exceptions import UnsupportedOperationError

from warre.ibis_backend.data_types import CastTypes

Sql = Any
"""A node of sqlglot's, which is what each rule takes and gives."""


class Rules(TrinoCompiler):
    type_mapper = CastTypes

    # Ibis makes rules of these anew in each subclass, which would replace the subclass's own.
    SIMPLE_OPS: ClassVar[dict[type, str]] = {}
    UNSUPPORTED_OPS = ()

    def without_nulls(self, array: Sql) -> Sql:
        return self.f.anon.filter(array, function_of("x", lambda x: x.is_(sg.not_(NULL))))


def function_of(parameters: str, body: Callable[..., Sql]) -> Sql:
    names = [sg.to_identifier(name) for name in parameters.split()]
    return sge.Lambda(this=body(*map(sg.column, names)), expressions=names)


def constant_text(value: ops.Value, what: str) -> str:
    if not isinstance(value, ops.Literal) or value.value is None:
        raise UnsupportedOperationError(f"{what} must be a constant")
    return str(value.value)
