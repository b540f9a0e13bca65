"""`warre import` and `warre export`: a table from or to another database."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Sequence

import warre
from warre.command.startup import noting_new_warehouse
from warre.command.warehouse_options import CommandParser
from warre.core.errors import Cancelled
from warre.display.terminal import ignore_stop_signals, report_failure, report_warning, write

_ADDRESS = (
    "a SQLAlchemy URL, such as postgresql://user@host/shop; "
    "its password may be in $WARRE_DATABASE_PASSWORD"
)


def run_transfer(arguments: Sequence[str]) -> int:
    parser = _parser(arguments[0])
    options = parser.parse_args(arguments[1:])
    if "://" in options.source or "://" in (options.into or ""):
        parser.error("the URL is in the place of a table")
    stops: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)  # so as not to die mid-commit
    try:
        with noting_new_warehouse(options.warehouse):
            con = warre.connect(options.warehouse, metastore=options.metastore)
        with warnings.catch_warnings(), con:
            warnings.showwarning = lambda message, *_, **__: report_warning(str(message))
            copy = con.import_table if arguments[0] == "import" else con.export_table
            count = copy(
                source=options.source, database=options.url, into=options.into, mode=options.mode
            )
            ignore_stop_signals()  # the copy is made, and must not look as if it had failed
    except warre.Error as error:
        kind = "" if error.kind else "SemanticError: "
        write(sys.stderr, f"FAILED: {kind}{error}\n")
        return 1
    except KeyboardInterrupt:
        if not stops:
            raise
        report_failure(Cancelled("terminated"))
        return 128 + signal.SIGTERM
    write(sys.stderr, f"{arguments[0].capitalize()}ed {count:,} row{'' if count == 1 else 's'}\n")
    return 0


def _parser(command: str) -> CommandParser:
    parser = CommandParser(f"warre {command}")
    add = parser.add_argument
    if command == "import":
        parser.description = "Copy rows from another database, in one commit."
        add("url", metavar="URL", help=_ADDRESS)
        add("source", metavar="SOURCE", help="a table of that database, or a query in its SQL")
    else:
        parser.description = "Copy rows to another database, in one of its transactions."
        add("source", metavar="SOURCE", help="a table, or a query")
        add("url", metavar="URL", help=_ADDRESS)
    add("--into", metavar="TABLE", help="the table that gets the rows; default: the source's name")
    add_mode = parser.add_mutually_exclusive_group().add_argument
    for mode, purpose in ("append", "add to its rows"), ("overwrite", "replace its rows"):
        purpose = f"if the table exists, {purpose}"
        add_mode(f"--{mode}", dest="mode", action="store_const", const=mode, help=purpose)
    parser.set_defaults(mode="create")
    return parser
