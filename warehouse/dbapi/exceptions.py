"""The exceptions of PEP 249, and which of them stands for each kind of failure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from warre.core import errors


class Warning(UserWarning):
    """What the command prints after `WARNING:`. It is given through the `warnings` module."""


class Error(Exception):
    """The base of the API's errors. `kind` is what the command prints after `FAILED:`."""

    kind: str | None = None


class InterfaceError(Error):
    """A connection, cursor or result was used after its end."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """A value cannot be computed, stored or converted."""


class OperationalError(DatabaseError):
    """A file, a user's function or another statement got in the way."""


class IntegrityError(DatabaseError):
    """A constraint was broken."""


class InternalError(DatabaseError):
    """A bug in Warre."""


class ProgrammingError(DatabaseError):
    """The statement or its parameters are wrong."""


class NotSupportedError(DatabaseError):
    """Warre does not do this."""


_CLASSES: dict[type[errors.WarreError], type[DatabaseError]] = {
    errors.ParseError: ProgrammingError,
    errors.SemanticError: ProgrammingError,
    errors.UnknownTable: ProgrammingError,
    errors.Unsupported: NotSupportedError,
    errors.DataError: DataError,
    errors.ConstraintBroken: IntegrityError,
    errors.Internal: InternalError,
}


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except errors.WarreError as error:
        translated = _CLASSES.get(type(error), OperationalError)(f"{error.kind}: {error}")
        translated.kind = error.kind
        raise translated from error.__cause__
