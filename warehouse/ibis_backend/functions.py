"""Ibis's Python functions as Warre's."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import ibis.expr.operations as ops
import pandas as pd
import pyarrow as pa
from ibis.expr.operations.udf import InputType

from warre.ibis_backend.data_types import warre_type
from warre.sql.quoting import type_text

_TAKEN_AS = {InputType.PYTHON: object, InputType.PYARROW: pa.Array, InputType.PANDAS: pd.Series}


def annotated_function(call: ops.ScalarUDF) -> Callable[..., Any]:
    """The user's function, with annotations that spell out the types that Ibis has for it."""
    function, taken_as = call.__func__, _TAKEN_AS[call.__input_type__]
    takes_nulls = call.__config__.get("null_handling") == "special"

    @wraps(function)
    def annotated(*arguments: Any) -> Any:
        return function(*arguments)

    def annotation(dtype: Any) -> Any:
        spelled: Any = Annotated[taken_as, type_text(warre_type(dtype))]
        return spelled | None if takes_nulls else spelled

    declared = call.__signature__.parameters
    parameters = [
        inspect.Parameter(
            name,
            inspect.Parameter.POSITIONAL_ONLY,
            annotation=annotation(declared[name].annotation.pattern.dtype),
        )
        for name in call.argnames
    ]
    signature = inspect.Signature(parameters, return_annotation=annotation(call.dtype))
    annotated.__signature__ = signature  # type: ignore[attr-defined]
    return annotated
