"""SET, RESET and SHOW CONF."""

from __future__ import annotations

from collections.abc import Iterable

from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.core.settings import FIXED, KNOWN, is_secret
from warre.handlers.dispatch import handle
from warre.query.variables import look_up
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import Reset, SetValue, ShowConf, ShowSettings, ShowValue


@handle.register
def set_value(statement: SetValue, session: Session) -> Result:
    session.set(statement.key, statement.value)
    return Result()


@handle.register
def show_value(statement: ShowValue, session: Session) -> Result:
    if ":" in statement.key and look_up(statement.key, session) is None:
        raise SemanticError(f"{statement.key} is undefined")
    return _listing([statement.key], session)


@handle.register
def show_settings(statement: ShowSettings, session: Session) -> Result:
    keys = {*session.settings.texts, *(f"hivevar:{name}" for name in session.variables)}
    if statement.with_defaults:
        keys |= {setting.key for setting in KNOWN.values()} | FIXED.keys()
    return _listing(sorted(keys), session)


@handle.register
def show_conf(statement: ShowConf, session: Session) -> Result:
    key = statement.key.lower()
    if key in KNOWN:
        row = KNOWN[key].default_text(), "STRING", KNOWN[key].help
    elif key in FIXED:
        row = FIXED[key], "STRING", "Warre works by this value alone."
    elif key.startswith("hive."):
        raise Unsupported(f"SHOW CONF is not supported for {key}, which has no effect in Warre")
    else:
        raise unknown_name("setting", key, [*KNOWN, *FIXED])
    return Result.of_text(["default", "type", "desc"], [row])


@handle.register
def reset(statement: Reset, session: Session) -> Result:
    session.settings.reset(statement.keys)
    return Result()


def _listing(keys: Iterable[str], session: Session) -> Result:
    return Result.of_text(["set"], [[_line(key, session)] for key in keys])


def _line(key: str, session: Session) -> str:
    """A confined session could not even look up a secret that its operator has set."""
    is_hidden = is_secret(key)
    value = session.settings.texts.get(key) if is_hidden else None
    if value is None and (value := look_up(key, session)) is None:
        return f"{key} is undefined"
    return f"{key} is hidden" if is_hidden else f"{key}={value}"
