"""What counts as a secret, for each place that must not show, store or pass on one."""

from __future__ import annotations

import re

SECRET_WORD = r"password|passwd|secret|token|credential|(?:access|account|api|private)[._-]?key"
"""A pattern for the words that mark the name of a secret."""

_USER_AND_PASSWORD = r"(?<=://)[^\s/:@]*:[^\s/@]*@"


def is_secret(key: str) -> bool:
    """Whether the value of this setting is hidden from those who list settings."""
    return _has(SECRET_WORD, key)


def is_engine_secret(key: str) -> bool:
    """Whether this setting is kept from scripts. They do get the user's own, such as `my.token`."""
    return _has(rf"\A(fs|hive|hadoop|javax|warre)\..*({SECRET_WORD}|\.key)", key)


def is_store_credential(key: str, value: str) -> bool:
    """Whether a property holds an object store's key. `credentials.provider` names only a class."""
    is_named = _has(r"\bfs\.(s3[an]?|gs|azure)\b.*(secret|token|password|key\b)", key)
    return is_named or _has(r"\A\s*(s3[an]?|gs|abfss?|hdfs)://[^/:@]*:[^@]*@", value)


def is_store_variable(name: str) -> bool:
    """Whether an environment variable holds an object store's key."""
    pattern = r"(AWS|AZURE)_\w*(KEY|KEY_ID|TOKEN|SECRET|PASSWORD|CONNECTION_STRING)"
    return re.fullmatch(pattern, name) is not None


def is_secret_option(name: str) -> bool:
    """Whether an option in a database's URL may be a secret. Drivers use many short names."""
    return _has(rf"{SECRET_WORD}|pass|pwd|key|odbc_connect", name)


def without_url_passwords(text: str) -> str:
    return re.sub(_USER_AND_PASSWORD, "", text)


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
