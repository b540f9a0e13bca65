"""`warre backup` and `warre recover`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from warre.command.check import open_existing, run_check, say
from warre.command.warehouse_options import CommandParser, address_in
from warre.storage.address import Address
from warre.storage.backup.update import back_up
from warre.storage.fs.urls import is_url
from warre.storage.opening import is_shared
from warre.storage.spare_metastore import recover_metastore

_TABLES_NAMED = 5


def run_backup(arguments: Sequence[str]) -> int:
    parser = CommandParser(
        prog="warre backup",
        description="Copy the warehouse as it is at one moment, while others go on using it. The "
        "copy is itself a warehouse. A later backup to the same folder copies only what is new.",
    )
    parser.add_argument("folder", metavar="DIR", help="a new or empty folder, or an earlier backup")
    options = parser.parse_args(arguments)
    if not options.folder or is_url(options.folder):
        parser.error("DIR must be a folder on this machine")
    with closing(open_existing(address_in(options), "back up")) as store:
        report = back_up(store, folder := Path(options.folder).expanduser())
    say(
        f"Backed up {report.files:,} file(s) to {folder}, of which {report.copied_files:,} "
        f"were new ({report.copied_bytes:,} bytes)"
    )
    if names := [str(table.name) for table in report.left_out]:
        more = f" and {len(names) - _TABLES_NAMED} more" * (len(names) > _TABLES_NAMED)
        named = ", ".join(names[:_TABLES_NAMED]) + more
        say(f"The files of external tables outside the warehouse were not copied: {named}")
    return 0


def run_recover(warehouse: Address | Path) -> bool:
    """Replace a lost or damaged metastore, and say whether it then agrees with the files."""
    address = Address.of(warehouse)
    if address.metastore or is_shared(address.home):
        from warre.storage.sharing.recovery import recover_shared

        recovery = recover_shared(address)
    else:
        recovery = recover_metastore(Path(address.home).resolve())
    if recovery.is_intact:
        say(f"The metastore is whole, and now belongs to {address} and to no other folder.")
    elif (copied := recovery.copied_at) is None:
        say("There was no sound copy of the metastore, so it is now empty.")
        say("The tables' files are untouched. Create each table again over its folder.")
    else:
        when = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(copied))
        say(f"Recovered the metastore as it was at {when}. The tables' files are untouched.")
        say("Create any newer table again over its folder.")
    return run_check(warehouse)
