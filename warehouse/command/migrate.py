"""`warre migrate`."""

from __future__ import annotations

from collections.abc import Sequence

from warre.command.check import require_warehouse, say
from warre.command.warehouse_options import CommandParser, address_in


def run_migrate(arguments: Sequence[str]) -> int:
    parser = CommandParser(
        "warre migrate",
        "Move the warehouse's metastore from SQLite to an empty PostgreSQL database, so that "
        "several machines can use the warehouse. The tables' files stay where they are.",
    )
    address = address_in(parser.parse_args(arguments))
    if not address.metastore:
        parser.error("name the database, as in --metastore postgresql://user@host/database")
    require_warehouse(address, "move")

    from warre.storage.migration import migrate

    state = "is now" if migrate(address) else "was already"
    say(f"The metastore of {address} {state} in {address.metastore.public}")
    return 0
