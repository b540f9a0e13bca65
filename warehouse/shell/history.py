"""What was typed before. Only its owner can read the file, and no credential reaches it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import platformdirs
from prompt_toolkit.auto_suggest import AutoSuggest, Suggestion
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from warre.credentials import holds_credential
from warre.display.terminal import report_warning
from warre.storage.fs.privacy import keep_private

_MOST_RECALLED = 10_000


def open_history() -> History:
    path = platformdirs.user_state_path("warre") / "history"
    try:
        _make_private(path)
    except OSError as error:
        report_warning(f"history will not be kept: cannot write {path}: {error.strerror}")
        return InMemoryHistory()
    return _PrivateHistory(path)


def _make_private(path: Path) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    keep_private(str(path))


class _PrivateHistory(FileHistory):
    """An entry with a credential is never saved, but can be recalled until the shell ends."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path = path

    def load_history_strings(self) -> Iterable[str]:
        return islice(super().load_history_strings(), _MOST_RECALLED)

    def store_string(self, string: str) -> None:
        if string.strip() and not holds_credential(string):
            with suppress(OSError):  # a full disk must not stop the statement that would free it
                _make_private(self._path)  # it may have been deleted meanwhile
                super().store_string(string)


class Suggestions(AutoSuggest):
    """The rest of the line, from the latest entry that began as this one does."""

    def get_suggestion(self, buffer: Buffer, document: Document) -> Suggestion | None:
        typed = document.text
        if not document.current_line.strip() or typed.rstrip().endswith(";"):
            return None
        for entry in reversed(buffer.history.get_strings()):
            if entry.startswith(typed) and not holds_credential(entry):
                return Suggestion(entry[len(typed) :].partition("\n")[0])
        return None
