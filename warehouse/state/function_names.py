"""The functions that a session can call, for completion. None of the user's code is loaded."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from warre.state.user_code import UserCode
from warre.udfs.registry import built_ins

_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")


def signatures(user_code: UserCode, qualifier: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """The name and signature of each function that may follow this qualifier."""
    for full_name in sorted({*built_ins(), *user_code.visible_functions(), *user_code.macros}):
        *database, name = full_name.split(".")
        if database == list(qualifier) and _PLAIN_NAME.fullmatch(name):
            signature = signature_of(full_name, user_code)
            if "(" in signature:  # the others are operators
                yield name, signature


def signature_of(name: str, user_code: UserCode) -> str:
    if temporary := user_code.functions.get(name):
        return name + temporary.signature
    if stored := user_code.visible_functions().stored(name):
        return name + stored.signature
    function = user_code.macros.get(name) or built_ins().get(name)
    return function.signature if function else ""
