"""`warre serve`: its options. Nothing here imports Polars until its thread pool has been sized."""

from __future__ import annotations

import argparse
import getpass
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from warre.command.daemons import add_audit_options, add_confinement_options
from warre.command.startup import assignment, load_engine, size_thread_pool
from warre.command.warehouse_options import CommandParser
from warre.core.errors import SemanticError
from warre.core.extras import require_extra
from warre.core.settings import MEMORY, TRASH_AGE, Settings
from warre.server.limits import Limits
from warre.server.passwords import PASSWORD_VARIABLE, add_user, take_password_from_environment


def run_serve(arguments: Sequence[str]) -> int:
    password = take_password_from_environment()
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.add_user is not None:
        if options.users is None:
            parser.error("--add-user needs --users FILE")
        add_user(options.users, options.add_user, _new_password())
        return 0
    if options.read_only and options.code:
        parser.error("--read-only cannot go with --allow-code, since code can change anything")
    if options.tls_key and not options.tls_cert:
        parser.error("--tls-key needs --tls-cert")
    require_extra("server", "warre serve", "TCLIService", "tornado")
    settings = Settings(dict(options.hiveconf))
    size_thread_pool(settings)
    load_engine()

    from warre.server.running import serve

    limits = Limits(
        memory=options.memory or settings[MEMORY],
        running_queries=options.max_queries,
        connections=options.max_connections,
        result_size=options.max_result_size,
        idle_connection_seconds=options.idle_timeout,
        idle_result_seconds=options.result_timeout,
        audit_size=options.audit_size,
    )
    serve(options, settings, limits, password)
    # All is closed. Python's own exit can abort while Polars winds down a cancelled query.
    os._exit(0)


def _parser() -> argparse.ArgumentParser:
    parser = CommandParser(
        prog="warre serve",
        description="Serve a warehouse to Hive's clients and to browsers. The password is "
        f"${PASSWORD_VARIABLE}, or else a new one that is shown at the start.",
    )
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on; only loopback needs no TLS")
    add("--port", type=_port, default=10000, help="HiveServer2's (default: %(default)s)")
    add("--web-port", metavar="PORT", type=_port, default=10002, help="the console's (%(default)s)")
    add(
        "--hiveconf",
        metavar="KEY=VALUE",
        type=assignment,
        action="append",
        default=[],
        help="a setting that every connection starts with",
    )

    add = parser.add_argument_group("logging in").add_argument
    add("--users", metavar="FILE", type=Path, help="take each user's own password from this file")
    add("--add-user", metavar="NAME", help="ask for a password, put it in that file, and exit")
    add("--tls-cert", metavar="FILE", type=Path, help="the server's certificate chain, as PEM")
    add("--tls-key", metavar="FILE", type=Path, help="its private key, unless that file has it")

    add = add_confinement_options(parser, "what clients may do").add_argument
    add("--read-only", action="store_true", help="only read; no scheduled query runs either")
    add_audit_options(parser)

    add = parser.add_argument_group("limits").add_argument
    size, time, count = _positive(MEMORY.parse), _positive(TRASH_AGE.parse), _positive(_number)
    add("--memory", metavar="SIZE", type=size, help="for all queries (default: half the machine's)")
    for option, metavar, parse, default, purpose in [
        ("--max-queries", "N", count, Limits.running_queries, "that run at once; the rest queue"),
        ("--max-connections", "N", count, Limits.connections, "that are open at once"),
        ("--max-result-size", "SIZE", size, Limits.result_size, "of one query's rows"),
        ("--idle-timeout", "TIME", time, Limits.idle_connection_seconds, "closes a connection"),
        ("--result-timeout", "TIME", time, Limits.idle_result_seconds, "frees unread rows"),
    ]:
        add(option, metavar=metavar, type=parse, default=default, help=purpose)
    return parser


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password, again = getpass.getpass("Password: "), getpass.getpass("Again: ")
    except EOFError:
        raise SemanticError("no password was given") from None
    if password != again:
        raise SemanticError("the two passwords differ")
    return password


def _positive(parse: Callable[[str], int]) -> Callable[[str], int]:
    def checked(text: str) -> int:
        try:
            if (value := parse(text)) == 0:
                raise ValueError("more than zero")
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"expected {error}, not {text!r}") from None
        return value

    return checked


def _number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("a whole number")
    return int(text)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65_535):
        raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, not {text!r}")
    return int(text)
