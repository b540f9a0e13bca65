"""Facts about the session."""

from __future__ import annotations

import getpass

import polars as pl

from warre.catalog.names import split_database
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import parameters


def _fact(call: Invocation, text: str) -> Scalar:
    return Scalar(parameters(call), STRING, lambda: pl.lit(text))


@scalar(
    "current_database current_schema",
    "current_database()",
    Example("current_database()", "default"),
)
def current_database(call: Invocation) -> Scalar:
    """The database that USE last chose."""
    return _fact(call, split_database(call.function_context.database)[1])


@scalar(
    "current_user logged_in_user session_user",
    "current_user()",
    Example("length(current_user()) > 0", "true"),
)
def current_user(call: Invocation) -> Scalar:
    """The name that logged in to the server, or else the account that runs Warre."""
    user = call.function_context.user
    return _fact(call, getpass.getuser() if user is None else user)


@scalar("version", "version()", Example("version() LIKE '3.1.3 warre-%'", "true"))
def version(call: Invocation) -> Scalar:
    """The Hive version that Warre follows, then Warre's own where Hive gives its build."""
    from importlib import metadata

    return _fact(call, f"3.1.3 warre-{metadata.version('warre')}")


@scalar("uuid", "uuid()", Example("length(uuid())", "36"))
def random_uuid(call: Invocation) -> Scalar:
    """A new random UUID for each row."""
    from uuid import uuid4

    def kernel(rows: pl.Series) -> pl.Series:
        return pl.Series([str(uuid4()) for _ in range(len(rows))], dtype=pl.String)

    return Scalar(
        parameters(call),
        STRING,
        lambda rows: over_batches(kernel, [rows], pl.String()),
        volatile=True,
    )
