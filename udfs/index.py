"""Writes the list of which module declares each built-in, so that a query imports only those.

`python -m warre.udfs.index > udfs/index.txt`. Run it after adding or moving a function.
"""

from __future__ import annotations

import sys

from warre.udfs.registry import FAMILIES, BuiltIn, Shared, every_declaration


def index_text() -> str:
    return "".join(
        f"{name} {_module(function).removeprefix(f'{FAMILIES}.')}\n"
        for name, function in sorted(every_declaration().items())
    )


def _module(declared: BuiltIn | Shared) -> str:
    return declared.module if isinstance(declared, Shared) else declared.binder.__module__


if __name__ == "__main__":
    sys.stdout.write(index_text())
