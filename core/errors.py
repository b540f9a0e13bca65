"""The errors that users see. Each says what failed, where, and what would work."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from warre.core.near_names import near_names

_EXCERPT_RADIUS = 60
_TRANSIENT_ERRNOS = (
    errno.EAGAIN,
    errno.ECONNABORTED,
    errno.ECONNRESET,
    errno.EINTR,
    errno.EIO,
    errno.ENETDOWN,
    errno.ENETRESET,
    errno.ESTALE,
    errno.ETIMEDOUT,
)


@dataclass(frozen=True)
class Position:
    """A place in SQL text. `first_line` is the line of its script on which the text starts."""

    text: str
    offset: int
    first_line: int = 1
    secrets: tuple[str, ...] = field(default=(), repr=False)  # which variables put in the text

    @property
    def line(self) -> int:
        return self.first_line + self.text.count("\n", 0, self.offset)

    @property
    def column(self) -> int:
        return self.offset - self.text.rfind("\n", 0, self.offset)

    def around(self, radius: int) -> tuple[str, str]:
        """So many characters of the line before the place, and after it, with secrets masked."""
        from warre.core.masking import masked_at  # its patterns take a while to compile

        text, offset = masked_at(self.text, self.offset, self.secrets)
        return text[:offset].rpartition("\n")[2][-radius:], text[offset:].partition("\n")[0][
            :radius
        ]

    def excerpt(self) -> str:
        """The text around the place, above a caret that points at it."""
        before, after = self.around(_EXCERPT_RADIUS)
        shown = "".join(c if c.isprintable() else " " for c in before + after)
        return f"  {shown.rstrip()}\n  {' ' * len(before)}^"


class WarreError(Exception):
    """The base of all our errors. The class name is the kind in `FAILED: <Kind>: <message>`."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position

    @property
    def kind(self) -> str:
        return type(self).__name__

    def at(self, position: Position | None) -> Self:
        """Set the error's position, unless it already has one."""
        self.position = self.position or position
        return self

    def mask_secrets(self, statement: str, known: Iterable[str]) -> None:
        """Mask what the error quotes of its statement's secrets, and of other `known` ones."""
        from warre.core.masking import masked_message, secrets_of

        known = tuple(known)
        self.message = masked_message(self.message, [*known, *secrets_of(statement)])
        self.args = (self.message, *self.args[1:])
        self.position = self.position and replace(self.position, secrets=known)

    def __str__(self) -> str:
        if self.position is None:
            return self.message
        where = f"line {self.position.line}, column {self.position.column}"
        return f"{where}: {self.message}\n{self.position.excerpt()}"


class ParseError(WarreError):
    """The text is not HiveQL. `suggests_keyword` is set if the message offers a correction."""

    def __init__(
        self, message: str, position: Position | None = None, *, suggests_keyword: bool = False
    ) -> None:
        super().__init__(message, position)
        self.suggests_keyword = suggests_keyword


class SemanticError(WarreError):
    """The statement parses but has no meaning: an unknown name, a wrong type, a bad setting."""


class UnknownTable(SemanticError):
    """A missing table, which clients need to tell apart. Users see it as a SemanticError."""

    @property
    def kind(self) -> str:
        return SemanticError.__name__


class Unsupported(WarreError):
    """Hive does this, and Warre does not."""


class Forbidden(WarreError):
    """The server does not allow its clients to do this."""


class DataError(WarreError):
    """A value cannot be computed or stored, such as a sum that overflows."""


class ConstraintBroken(DataError):
    """A row fails a NOT NULL, a CHECK or a rule of MERGE. Users see it as a DataError."""

    @property
    def kind(self) -> str:
        return DataError.__name__


class StorageError(WarreError):
    """A file, a folder or the metastore is missing, damaged or cannot be written."""


class FileChanged(StorageError):
    """A file is no longer the one that was listed. It is not damaged, so it is never skipped."""

    @property
    def kind(self) -> str:
        return StorageError.__name__


class DamagedMetastore(StorageError):
    """The metastore is missing or damaged, as opposed to busy or out of reach."""

    @property
    def kind(self) -> str:
        return StorageError.__name__


class Conflict(WarreError):
    """Another statement changed what this one depends on. Running it again may succeed."""


class StaleRead(Conflict):
    """Rows that a write read have since changed. The table is the same, so a retry is safe."""

    def __init__(self, message: str, table_id: str = "") -> None:
        super().__init__(message)
        self.table_id = table_id

    @property
    def kind(self) -> str:
        return Conflict.__name__


class UserCodeError(WarreError):
    """A user's function or script failed."""


class TransientError(WarreError):
    """A mixin for failures that a retry may cure. Users see the kind of the other base class."""

    @property
    def kind(self) -> str:
        return type(self).__bases__[-1].__name__


class TransientIOError(TransientError, StorageError):
    """The disk or the network failed. The file itself may be sound."""


class ConnectionLost(TransientIOError):
    """The metastore's server cannot be reached, and the session's locks have ended."""

    @property
    def kind(self) -> str:
        return ConnectionLost.__name__


class CommitInDoubt(StorageError):
    """The metastore's server went away before it said whether a statement took effect."""


class WorkerLost(TransientError, UserCodeError):
    """Something outside killed the process that was running a user's code."""


class ClusterError(WarreError):
    """The cluster cannot be reached, or cannot run this statement as it is set up."""


class ShuffleLost(StorageError):
    """Rows between two stages are gone, and only starting the job over can replace them."""

    @property
    def kind(self) -> str:
        return StorageError.__name__


class Cancelled(WarreError):
    """The statement was stopped before it ended."""


class Internal(WarreError):
    """A bug in Warre."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> SemanticError:
    """An error for a name that does not exist, which suggests a similar name."""
    nearest = near_names(name, known)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    return SemanticError(f"unknown {what} {name!r}{hint}")


def unknown_table(name: str, known: Iterable[str]) -> UnknownTable:
    return UnknownTable(unknown_name("table", name, known).message)


def error_number(error: BaseException) -> int | None:
    """The errno of a failed system call. Polars gives it only in its message."""
    if isinstance(error, OSError) and error.errno:
        return error.errno
    found = re.search(r"\(os error (\d+)\)", str(error))
    return int(found[1]) if found else None


def is_transient(error: BaseException) -> bool:
    return error_number(error) in _TRANSIENT_ERRNOS


def io_error(message: str, cause: BaseException) -> StorageError:
    return TransientIOError(message) if is_transient(cause) else StorageError(message)
