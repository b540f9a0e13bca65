"""The session's settings, as the environment variables in which Hive hands them to a script."""

from __future__ import annotations

import re
from collections.abc import Mapping

from warre.core.errors import UserCodeError
from warre.core.secrets import is_engine_secret

_BLACKLIST = "hive.script.operator.env.blacklist"
_TRUNCATES = "hive.script.operator.truncate.env"
_TASK_NUMBER = ("mapreduce_task_partition", "mapred_task_partition")
_TRUNCATED_LENGTH = 20 << 10
_LONGEST_VARIABLE = 128 << 10  # Linux starts no program with a longer one


def variables_of(settings: Mapping[str, str], task_number: int) -> dict[str, str]:
    """`my.own-key` becomes `my_own_key`. The credentials of the engine's stores are left out."""
    hidden = {key.strip() for key in settings.get(_BLACKLIST, "").split(",")}
    length = _TRUNCATED_LENGTH if settings.get(_TRUNCATES, "").lower() == "true" else None
    variables = dict.fromkeys(_TASK_NUMBER, str(task_number))
    for key, text in settings.items():
        if key in hidden or is_engine_secret(key):
            continue
        name, value = re.sub("[^A-Za-z0-9]", "_", key), text[:length]
        if "\0" in value or len(f"{name}={value}".encode()) >= _LONGEST_VARIABLE:
            raise UserCodeError(
                f"the setting {key} cannot go into a script's environment, which takes no NUL "
                f"and at most 128 KB; leave it out with SET {_BLACKLIST}={key}"
            )
        variables[name] = value
    return variables
