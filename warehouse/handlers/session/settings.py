"""SET, RESET and SHOW CONF."""

from __future__ import annotations

from collections.abc import Iterable

from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.core.secrets import is_secret
from warre.core.settings import FIXED, KNOWN, Settings
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import Reset, SetValue, ShowConf, ShowSettings, ShowValue
from warre.state.variables import Variables


@handler
def set_value(statement: SetValue, variables: Variables) -> Result:
    variables.set(statement.key, statement.value)
    return Result()


@handler
def show_value(statement: ShowValue, settings: Settings, variables: Variables) -> Result:
    if ":" in statement.key and variables.look_up(statement.key) is None:
        raise SemanticError(f"{statement.key} is undefined")
    return _listing([statement.key], settings, variables)


@handler
def show_settings(statement: ShowSettings, settings: Settings, variables: Variables) -> Result:
    keys = {*settings.texts, *(f"hivevar:{name}" for name in variables.values)}
    if statement.with_defaults:
        keys |= {setting.key for setting in KNOWN.values()} | FIXED.keys()
    return _listing(sorted(keys), settings, variables)


@handler
def show_conf(statement: ShowConf) -> Result:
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


@handler
def reset(statement: Reset, settings: Settings) -> Result:
    settings.reset(statement.keys)
    return Result()


def _listing(keys: Iterable[str], settings: Settings, variables: Variables) -> Result:
    return Result.of_text(["set"], [[_line(key, settings, variables)] for key in keys])


def _line(key: str, settings: Settings, variables: Variables) -> str:
    """A secret is reported as hidden without `look_up`, which a confined session would refuse."""
    is_hidden = is_secret(key)
    value = settings.texts.get(key) if is_hidden else None
    if value is None and (value := variables.look_up(key)) is None:
        return f"{key} is undefined"
    return f"{key} is hidden" if is_hidden else f"{key}={value}"
