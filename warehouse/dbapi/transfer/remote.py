"""A connection to another database, whose password shows in no error."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from warre.core.errors import DataError, SemanticError, StorageError, WarreError, unknown_name
from warre.core.masking import masked_message
from warre.core.secrets import is_secret_option

Database = str | sa.URL | sa.Engine

PASSWORD_VARIABLE = "WARRE_DATABASE_PASSWORD"
BATCH_ROWS = 10_000


_ADDRESS_FORM = (
    "the database must be a SQLAlchemy URL, such as sqlite:///shop.db or "
    "postgresql://user@host/shop; write an @ in a password as %40"
)


@contextmanager
def remote_transaction(database: Database, must_exist: bool = False) -> Iterator[sa.Connection]:
    """A connection whose work is committed when the block ends, or rolled back if it fails."""
    url = database.url if isinstance(database, sa.Engine) else _parsed(database)
    if must_exist and not isinstance(database, sa.Engine):
        _require_file(url)
    with _without_secrets(url), ExitStack() as cleanup:
        if not isinstance(database, sa.Engine):
            database = sa.create_engine(url)
            cleanup.callback(database.dispose)
        with database.begin() as connection:
            yield connection


def split_name(name: str) -> tuple[str | None, str]:
    """The schema, if there is one, and the table."""
    schema, _, table = name.rpartition(".")
    return schema or None, table


def remote_columns(connection: sa.Connection, name: str) -> dict[str, sa.types.TypeEngine[object]]:
    (schema, table), inspector = split_name(name), sa.inspect(connection)
    if not inspector.has_table(table, schema):
        known = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
        raise unknown_name("table of the other database", table, known)
    return {column["name"]: column["type"] for column in inspector.get_columns(table, schema)}


def _parsed(address: str | sa.URL) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise SemanticError(_ADDRESS_FORM) from None
    # What follows a password's own @ would be taken for the host, and be shown as one.
    if url.password and "@" in f"{url.host}{url.database}":
        raise SemanticError(_ADDRESS_FORM)
    if url.username and url.password is None:
        return url.set(password=os.environ.get(PASSWORD_VARIABLE))
    return url


def _require_file(url: sa.URL) -> None:
    """SQLite would make an empty database where a path is mistyped."""
    is_path = url.get_backend_name() == "sqlite" and "uri" not in url.query
    if is_path and url.database and not os.path.exists(url.database):
        raise StorageError(f"there is no SQLite database at {os.path.abspath(url.database)}")


@contextmanager
def _without_secrets(url: sa.URL) -> Iterator[None]:
    """Turn a driver's error into ours, without the password that its message may quote."""
    try:
        yield
    except WarreError:
        raise
    except Exception as error:
        reason = str(getattr(error, "orig", None) or error).strip()
        if isinstance(error, ImportError):
            reason += "; install the database's driver"
        reason = masked_message(reason, _secrets(url))
        kind = (
            DataError
            if isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)
            else StorageError
        )
        raise kind(f"in the {url.get_backend_name()} database: {reason}") from None


def _secrets(url: sa.URL) -> set[str]:
    options = (v for k, vs in url.normalized_query.items() if is_secret_option(k) for v in vs)
    plain = [str(secret) for secret in (url.password, *options) if secret]
    return {form for text in plain for form in (text, quote(text, safe=""), quote_plus(text))}
