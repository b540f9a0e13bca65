"""The `warre` command. Nothing here imports Polars until its thread pool has been sized."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from warre import __version__
from warre.command.startup import (
    assignment,
    load_engine,
    noting_new_warehouse,
    size_thread_pool,
    utf8_text,
)
from warre.command.warehouse_options import (
    METASTORE,
    WAREHOUSE,
    CommandParser,
    address_in,
    hide_metastore_password,
)
from warre.core.errors import Cancelled, StorageError, WarreError
from warre.core.near_names import near_names
from warre.core.settings import DIALECT, Settings
from warre.display.style import AUTO, FORMATS, Style, format_named
from warre.display.terminal import (
    Interrupts,
    prepare_stdout,
    report_failure,
    report_note,
    report_warning,
)
from warre.follow.defaults import CHARTS, USUAL_TAIL

if TYPE_CHECKING:
    from warre.session import Session

_COMMANDS = {
    "demo": "take a tour, in a scratch warehouse",
    "serve": "serve browsers, beeline and JDBC",
    "scheduler": "run scheduled queries",
    "import": "copy a table from another database",
    "export": "copy rows to another database",
    "check": "verify the metastore against the files",
    "backup": "back up the warehouse",
    "recover": "replace a lost or damaged metastore",
    "migrate": "move the metastore to PostgreSQL, for several machines",
}
_WITHOUT_OWN_OPTIONS = ("demo", "check", "recover")


def main() -> int:
    try:
        hide_metastore_password()
        if arguments := _subcommand_arguments(sys.argv[1:], "serve"):
            from warre.server.command import run_serve

            return run_serve(arguments[1:])
        if arguments := _subcommand_arguments(sys.argv[1:], "import", "export"):
            from warre.command.transfer import run_transfer

            return run_transfer(arguments)
        if arguments := _subcommand_arguments(sys.argv[1:], "backup"):
            from warre.command.backup import run_backup

            return run_backup(arguments[1:])
        if arguments := _subcommand_arguments(sys.argv[1:], "scheduler"):
            from warre.command.scheduler import run_scheduler

            return run_scheduler(arguments[1:])
        if arguments := _subcommand_arguments(sys.argv[1:], "migrate"):
            from warre.command.migrate import run_migrate

            return run_migrate(arguments[1:])
        options = (parser := _parser()).parse_args()
        if options.deep and options.command != "check":
            parser.error("--deep goes with check")
        _check_following(parser, options)
        return _exit_code(options)
    except WarreError as error:
        report_failure(error)
        return 1
    except KeyboardInterrupt as interrupt:
        _discard_output()
        report_failure(Cancelled(str(interrupt) or "interrupted"))
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _discard_output()
        return 128 + signal.SIGPIPE
    except OSError as error:  # statements raise only WarreError, so this is ours: a full disk
        _discard_output()
        report_failure(
            StorageError(f"cannot write {error.filename or 'results'}: {error.strerror}")
        )
        return 1


def _check_following(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.follow and options.sql is None and options.file is None:
        parser.error("--follow needs a query, from -e or -f; in the shell, type .follow")
    if not options.follow and (options.chart or "tail" in options):
        parser.error("--tail and --chart go with --follow")


def _exit_code(options: argparse.Namespace) -> int:
    try:
        return 0 if _run(options) else 1
    except KeyboardInterrupt:
        if not options.follow:
            raise
        _discard_output()
        return 128 + signal.SIGINT  # the usual end, which needs no message


def _subcommand_arguments(arguments: list[str], *words: str) -> list[str] | None:
    """The arguments with the subcommand first, if one is named. The warehouse may precede it."""
    before = 0
    while before < len(arguments) and arguments[before].split("=")[0] in (WAREHOUSE, METASTORE):
        before += 1 if "=" in arguments[before] else 2
    if before < len(arguments) and arguments[before] in words:
        return [arguments[before], *arguments[:before], *arguments[before + 1 :]]
    return None


def _parser() -> argparse.ArgumentParser:
    parser = CommandParser(
        prog="warre",
        description="A Hive-style SQL warehouse. With neither -e nor -f, it opens the shell on a\n"
        "terminal and reads standard input otherwise.",
        epilog="commands (warre COMMAND --help gives the options):\n"
        + "\n".join(f"  {name:22}{purpose}" for name, purpose in _COMMANDS.items()),
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add, add_source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add_source("command", nargs="?", metavar="COMMAND", type=_command, help="one of those below")
    add_source("-e", dest="sql", metavar="SQL", type=utf8_text, help="run these statements")
    add_source("-f", dest="file", metavar="FILE", help="run the statements of this file")
    add("-i", dest="init", metavar="FILE", action="append", default=[], help="run this file first")
    add("--database", metavar="DB", help="start in this database")
    add("--dialect", metavar="NAME", help="warre (the default), hive, or trino (also athena)")
    assign = partial(add, metavar="KEY=VALUE", type=assignment, action="append", default=[])
    assign("--hiveconf", help="give a setting")
    assign("--hivevar", "--define", "-d", help="define ${KEY}")
    add("-S", "--silent", "--silent=true", action="store_true", help="hide progress and times")
    add("--force", action="store_true", help="go on after a statement fails")
    add("--deep", action="store_true", help="with check: read and verify every file")
    add("--version", action="version", version=f"warre {__version__}")

    add_following = parser.add_argument_group("following").add_argument
    add_following(
        "--follow", action="store_true", help="keep the last query's result coming as logs grow"
    )
    add_following(
        "--tail",
        metavar="N|all",
        type=_tail,
        default=argparse.SUPPRESS,
        help=f"start a filter with its last N rows (default: {USUAL_TAIL})",
    )
    add_following("--chart", choices=CHARTS, help="draw an aggregate as a chart")

    add_output = parser.add_argument_group("output").add_argument
    add_output(
        "--outputformat",
        metavar="FORMAT",
        type=format_named,
        choices=FORMATS,
        default=AUTO,
        help="one of %(choices)s; csv and tsv mean csv2 and tsv2",
    )
    switch = partial(add_output, metavar="true|false", type=_truth, nargs="?", const=True)
    switch("--showHeader", dest="header", help="print the columns' names")
    switch("--nullemptystring", dest="hides_null", help="print nothing for NULL")
    switch(
        "--escapeFormulas",
        dest="escapes_formulas",
        default=True,
        help="in csv2 and tsv2, put ' before text that a spreadsheet would run (default: true)",
    )
    return parser


def _command(word: str) -> str:
    if word in _WITHOUT_OWN_OPTIONS:
        return word
    if word in _COMMANDS:
        raise argparse.ArgumentTypeError(f"{word} goes before the options; see warre {word} --help")
    nearest = near_names(word, _COMMANDS)
    hint = f"did you mean {nearest[0]}?" if nearest else "to run SQL, write -e SQL or -f FILE"
    raise argparse.ArgumentTypeError(f"expected one of {', '.join(_COMMANDS)}; {hint}")


def _tail(text: str) -> int | None:
    if not (text.lower() == "all" or text.isdecimal()):
        raise argparse.ArgumentTypeError(f"expected a number of rows or all, not {text!r}")
    return int(text) if text.isdecimal() else None


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return text.lower() == "true"


def _run(options: argparse.Namespace) -> bool:
    dialect = {} if options.dialect is None else {DIALECT.key: options.dialect}
    settings = Settings(dict(options.hiveconf) | dialect)
    size_thread_pool(settings)
    interrupts = Interrupts()
    load_engine()

    if options.command == "demo":
        from warre.command.tour import run_tour

        run_tour(settings, interrupts)
        return True

    if options.command == "check":
        from warre.command.check import run_check

        return run_check(address_in(options), options.deep)

    if options.command == "recover":
        from warre.command.backup import run_recover

        return run_recover(address_in(options))

    from warre.session import Session

    with noting_new_warehouse(None if options.silent else options.warehouse):
        session = Session(address_in(options), settings, report_warning)
    with closing(session):
        session.activity.inform = report_note
        session.activity.prints_rows = True
        session.variables.values.update(options.hivevar)
        if options.database:
            from warre.sql.quoting import quoted_name

            session.execute(f"USE {quoted_name(options.database)}")
        return _run_statements(options, session, interrupts)


def _run_statements(options: argparse.Namespace, session: Session, interrupts: Interrupts) -> bool:
    from warre.command.batch import BatchRun

    prepare_stdout()
    null = "" if options.hides_null else "NULL"
    style = Style(options.outputformat, options.header, null, options.escapes_formulas)
    batch = BatchRun(session, interrupts, force=options.force, silent=options.silent, style=style)
    has_script = options.sql is not None or options.file not in (None, "/dev/stdin")
    if has_script and sys.stdin and not sys.stdin.isatty():
        session.catalog.streams.standard_input = sys.stdin.buffer
    for path in options.init:
        batch.run_file(path)
    if options.follow:
        from warre.command.following import follow_script
        from warre.command.script_files import read_script

        text = read_script(options.file) if options.sql is None else options.sql
        follow_script(batch, text, getattr(options, "tail", USUAL_TAIL), options.chart)
    elif options.sql is not None:
        batch.run_text(options.sql)
    elif options.file is not None:
        batch.run_file(options.file)
    elif not sys.stdin.isatty():
        batch.run_standard_input()
    elif not batch.stopped:
        from warre.shell.loop import run_shell

        run_shell(session, interrupts, style, read_init=not options.init)
    interrupts.hold_until_exit()
    return not batch.failed


def _discard_output() -> None:
    """Python flushes stdout once more as it exits, and would wait or complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
