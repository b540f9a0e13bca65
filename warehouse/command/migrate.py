"""`warre migrate`."""

from __future__ import annotations

from collections.abc import Sequence

from warre.command.check import require_warehouse, say
from warre.command.warehouse_options import CommandParser, address_in
from warre.storage.fs.urls import canonical_url, is_url


def run_migrate(arguments: Sequence[str]) -> int:
    parser = CommandParser(
        "warre migrate",
        "Move the warehouse's metastore from SQLite to an empty PostgreSQL database, so that "
        "several machines can use the warehouse. The tables' files stay where they are.",
    )
    parser.add_argument(
        "--into",
        metavar="URL",
        help="a folder in a bucket, which becomes the warehouse, so that no disk need be shared",
    )
    address = address_in(options := parser.parse_args(arguments))
    if options.into is not None and not is_url(options.into):
        parser.error("--into takes the URL of a folder in a bucket")
    if not address.metastore:
        parser.error("name the database, as in --metastore postgresql://user@host/database")
    require_warehouse(address, "move")

    from warre.storage.migration import migrate, migrate_into

    if options.into:
        migrate_into(address, home := canonical_url(options.into))
        say(f"The warehouse is now {home}, and its metastore is in {address.metastore.public}")
        return 0
    state = "is now" if migrate(address) else "was already"
    say(f"The metastore of {address} {state} in {address.metastore.public}")
    return 0
