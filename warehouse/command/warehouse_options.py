"""The options by which every command names its warehouse."""

from __future__ import annotations

import argparse
import os
import re
import sys
from typing import NoReturn

from warre.locations import METASTORE_VARIABLE, warehouse_address
from warre.storage.address import Address

WAREHOUSE, METASTORE = "--warehouse", "--metastore"


class CommandParser(argparse.ArgumentParser):
    """It has these options, and its errors repeat no password."""

    def __init__(self, prog: str, description: str = "", epilog: str | None = None) -> None:
        super().__init__(prog, description=description, epilog=epilog, allow_abbrev=False)
        self.add_argument(
            WAREHOUSE, metavar="DIR", help="default: $WARRE_WAREHOUSE, else your data directory"
        )
        self.add_argument(
            METASTORE,
            metavar="URL",
            help="a PostgreSQL database, for a warehouse that machines share; default: "
            f"${METASTORE_VARIABLE}, else the warehouse's own",
        )

    def error(self, message: str) -> NoReturn:
        super().error(re.sub(r"(?s)://.*", "://...", message))


def address_in(options: argparse.Namespace) -> Address:
    return warehouse_address(options.warehouse, options.metastore)


def hide_metastore_password() -> None:
    """Anyone can list a process's arguments, so start again with the URL in the environment."""
    if not any(argument.startswith(METASTORE) for argument in sys.argv):
        return
    parser = argparse.ArgumentParser("warre", add_help=False, allow_abbrev=False)
    parser.add_argument(METASTORE)
    options, others = parser.parse_known_args()
    if (url := warehouse_address("/", options.metastore or "").metastore) and url.secrets:
        program = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
        environment = os.environ | {METASTORE_VARIABLE: options.metastore}
        os.execve(sys.executable, [*program, *others], environment)
