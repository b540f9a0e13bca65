"""What the operator of a server lets its clients do. `warre.guards` enforces it."""

from __future__ import annotations

from dataclasses import dataclass

PATH_OPTION = "--allow-path"
CODE_OPTION = "--allow-code"
ENVIRONMENT_OPTION = "--allow-env"


@dataclass(frozen=True)
class Confinement:
    """What a server's clients may use. By default, only the warehouse's tables.

    With `checks_grants`, each client is also held to what they own and were granted.
    """

    paths: tuple[str, ...] = ()  # folders and URL prefixes, to read and to write
    allows_code: bool = False
    allows_environment: bool = False
    checks_grants: bool = False
    is_read_only: bool = False
