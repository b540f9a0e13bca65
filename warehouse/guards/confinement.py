"""What the operator of a server lets its clients do. `warre.guards` enforces it."""

from __future__ import annotations

from dataclasses import dataclass

PATH_OPTION = "--allow-path"
CODE_OPTION = "--allow-code"
ENVIRONMENT_OPTION = "--allow-env"


@dataclass(frozen=True)
class Confinement:
    """With no arguments, a client has the warehouse's tables and nothing else."""

    paths: tuple[str, ...] = ()  # folders and URL prefixes, to read and to write
    allows_code: bool = False
    allows_environment: bool = False
