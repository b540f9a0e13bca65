"""Writes the list of which module declares each built-in, so that a query imports only those.

`python -m warre.udfs.index > udfs/index.txt`. Run it after adding or moving a function.
"""

from __future__ import annotations

import sys

from warre.udfs.registry import FAMILIES, every_declaration


def index_text() -> str:
    return "".join(
        f"{name} {function.binder.__module__.removeprefix(f'{FAMILIES}.')}\n"
        for name, function in sorted(every_declaration().items())
    )


if __name__ == "__main__":
    sys.stdout.write(index_text())
