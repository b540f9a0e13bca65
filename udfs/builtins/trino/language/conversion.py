"""Functions of types, and of the types UUID and IPADDRESS."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.catalog.names import ATHENA_CATALOG, split_database
from warre.core.types.data_types import INT, STRING
from warre.core.types.trino_types import DEFAULT_DIGITS, UUID, trino_name
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.context import random_uuid
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, WHOLE, constant, parameters


@scalar("typeof", "typeof(x)", Example("typeof(ARRAY[1.50])", "array(decimal(3,2))"))
def typeof(call: Invocation) -> Scalar:
    """The name of the value's type."""
    types = parameters(call, ANY, optional=[WHOLE])  # the builder adds a timestamp's digits
    name = trino_name(types[0], constant(call, 1, INT) if types[1:] else DEFAULT_DIGITS)
    return Scalar(types, STRING, lambda *_: pl.lit(name), plain=True)


@scalar("uuid", "uuid()", Example("typeof(uuid())", "uuid"))
def uuid(call: Invocation) -> Scalar:
    """A new random UUID for each row."""
    return replace(random_uuid(call), result=UUID)


@scalar("current_catalog", "current_catalog", Example("current_catalog", "awsdatacatalog"))
def current_catalog(call: Invocation) -> Scalar:
    """The catalog that USE last chose. The warehouse's own has the name that it has in Athena."""
    name = split_database(call.function_context.database)[0] or ATHENA_CATALOG
    return Scalar(parameters(call), STRING, lambda: pl.lit(name))
