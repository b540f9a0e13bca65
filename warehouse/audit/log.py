"""Writes the audit log, as one JSON object a line. `state/audit_views.py` reads it."""

from __future__ import annotations

import json
import logging
import platform
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from warre.audit.actor import Actor
from warre.audit.rotating_files import RotatingFiles
from warre.core.errors import Cancelled, Forbidden, Internal, WarreError
from warre.core.masking import masked, masked_constants, masked_message
from warre.session import Session
from warre.sql.parser.lexemes import COMMENT, QUOTED
from warre.state.audit_views import STARTED
from warre.storage.fs.paths import AUDIT_FOLDER
from warre.storage.store import Store

_log = logging.getLogger(__name__)

_LONGEST_STATEMENT = 20_000
_LONGEST_ERROR = 2000
_LONGEST_NAME = 256
_SHARES = 10  # of which failed logins get one
_PADDING = re.compile(rf"({QUOTED})|(?:\s++|{COMMENT})++", re.DOTALL)

_Record = dict[str, object]


@dataclass
class Effect:
    """The rows that a statement gave or changed, for its runner to fill in."""

    rows: int | None = None


class AuditLog:
    """Safe to use from any thread. Its files take at most `size` bytes, and 0 turns it off.

    Failed logins have files of their own, so that a stranger cannot push out what users did.
    """

    def __init__(self, warehouse: Path, size: int, suffix: str = "") -> None:
        folder, share = warehouse / AUDIT_FOLDER, size // _SHARES
        self._is_on = size > 0
        self._of_users = RotatingFiles(folder, f"audit{suffix}", size - share)
        self._of_strangers = RotatingFiles(folder, f"failed-logins{suffix}", share)

    @classmethod
    def of(cls, store: Store, size: int) -> AuditLog:
        """Machines that share a disk each write files of their own, since appends would mix."""
        machine = re.sub(r"[^\w.-]", "_", platform.node())
        return cls(store.root, size, f"-{machine}" if store.is_shared else "")

    def login(self, actor: Actor, refusal: WarreError | None) -> None:
        files = self._of_strangers if refusal else self._of_users
        self._write(_opening("login", actor) | _ending(refusal), files)

    def not_run(self, actor: Actor, query_id: str, text: str, reason: WarreError) -> None:
        """What was refused or cancelled before its turn. `text` has been masked."""
        what = {"query_id": query_id, "statement": _statement(text)}
        self._write(_opening("statement", actor) | what | _ending(reason), self._of_users)

    @contextmanager
    def statement(
        self, actor: Actor, query_id: str, text: str, session: Session
    ) -> Iterator[Effect]:
        """Record the statement before the block runs it, and again when the block ends."""
        effect = Effect()
        if not self._is_on:
            yield effect
            return
        shown, hidden = session.variables.without_secrets(text)
        record = _opening("statement", actor) | {
            "query_id": query_id,
            "database_name": session.catalog.database,
            "statement": _statement(masked(shown)),
        }
        self._write(record | {"outcome": STARTED}, self._of_users)
        try:
            yield effect
        except BaseException as error:
            self._write(record | _ending(error), self._of_users)
            raise
        if hidden:  # whatever ran as code was no secret, even if its variable's name says so
            with suppress(WarreError):
                whole = session.variables.expand(text)
                record["statement"] = _statement(masked_constants(whole, hidden))
        self._write(record | _ending(None) | {"row_count": effect.rows}, self._of_users)

    def close(self) -> None:
        self._of_users.close()
        self._of_strangers.close()

    def _write(self, record: _Record, files: RotatingFiles) -> None:
        """The line is ASCII, so no text can start another record or steer a terminal."""
        if not self._is_on:
            return
        line = json.dumps(
            {key: _whole(value) for key, value in record.items() if value is not None}
        )
        try:
            files.append(f"{line}\n".encode())
        except OSError as error:  # a full warehouse is still served, so that it can be emptied
            _log.error(
                "the audit log cannot be written (%s), so here is its record: %s", error, line
            )


def _opening(event: str, actor: Actor) -> _Record:
    return {
        "start_time": _now(),
        "event": event,
        "user_name": actor.user and actor.user[:_LONGEST_NAME],
        "address": actor.address,
        "client": actor.client,
        "application": actor.application and masked_message(actor.application)[:_LONGEST_NAME],
        "id": secrets.token_hex(8),
    }


def _ending(error: BaseException | None) -> _Record:
    if error is None:
        return {"end_time": _now(), "outcome": "finished"}
    if not isinstance(error, WarreError):
        error = Internal(f"{type(error).__name__}: {error}")
    outcome = "refused" if isinstance(error, Forbidden) else "failed"
    return {
        "end_time": _now(),
        "outcome": "cancelled" if isinstance(error, Cancelled) else outcome,
        "error": _shortened(masked_message(f"{error.kind}: {error.message}"), _LONGEST_ERROR),
    }


def _statement(text: str) -> str:
    """A long one first loses its comments and spacing, so that padding pushes out no code."""
    if len(text) > _LONGEST_STATEMENT:
        text = _PADDING.sub(lambda found: _shortened(found[1] or " ", _LONGEST_ERROR), text)
    return _shortened(text.strip(), _LONGEST_STATEMENT)


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} … {len(text) - most:,} characters … {text[-most // 2 :]}"


def _whole(value: object) -> object:
    """JSON can spell half a character, and readers refuse that."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
