"""Scripts in files, and SOURCE, by which one script runs another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warre.core.errors import ParseError, SemanticError, StorageError
from warre.session import Session
from warre.user_paths import absolute_path

_SOURCE = re.compile(r"\s*source\b(.*)", re.IGNORECASE | re.DOTALL)


def read_script(path: str) -> str:
    with reading(path):
        return Path(path).read_text(encoding="utf-8-sig")


def sourced_path(statement: str, session: Session, callers: tuple[str, ...]) -> str | None:
    """The file that a SOURCE names, or None for any other statement.

    `callers` are the files that SOURCE has opened on the way to this statement.
    """
    found = _SOURCE.match(statement)
    if found is None:
        return None
    written = session.variables.substitute_in_words(found[1]).strip()
    if not written:
        raise ParseError("expected a path after SOURCE")
    path = absolute_path(written)
    if path in callers:
        raise SemanticError(f"SOURCE of {written} leads back to that same file")
    return path


@contextmanager
def reading(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot read {source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StorageError(f"cannot read {source}: a script must be UTF-8 text") from None
