"""Starts the parts of a server, and stops them at a signal."""

from __future__ import annotations

import argparse
import logging
import resource
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from warre.command.daemons import confinement_of, log_to_stderr, stop_at_a_signal
from warre.command.startup import noting_new_warehouse
from warre.command.warehouse_options import address_in
from warre.core.errors import SemanticError
from warre.core.settings import Settings
from warre.display.terminal import write
from warre.scheduler.claims import Claim
from warre.scheduler.loop import Scheduler, outcome
from warre.scheduler.runner import Runner
from warre.server.console import Console
from warre.server.errors import Refused
from warre.server.hive.listener import HiveServer
from warre.server.limits import Limits
from warre.server.network import Endpoint, endpoint
from warre.server.passwords import PASSWORD_VARIABLE, Passwords, SharedPassword, UsersFile
from warre.server.service import QueryService

_OPEN_FILES = 10_240  # each connection holds several, and many systems start at 1,024 or less


def serve(
    options: argparse.Namespace, settings: Settings, limits: Limits, password: str | None
) -> None:
    where = endpoint(options.host, options.tls_cert, options.tls_key)
    warehouse = address_in(options)
    for secret in filter(None, (options.users, options.tls_key or options.tls_cert)):
        _check_out_of_reach(secret, list(map(Path, [warehouse.home, *options.paths])))
    passwords, login = _passwords(options.users, password)
    confinement = replace(
        confinement_of(options), checks_grants=bool(options.users), is_read_only=options.read_only
    )
    _allow_many_files()
    log_to_stderr()
    stop = stop_at_a_signal()
    with ExitStack() as parts:
        with noting_new_warehouse(options.warehouse):
            service = QueryService(warehouse, settings.texts, limits, confinement, passwords)
        parts.enter_context(closing(service))
        with _listening(where, options.port, "--port"):
            hive = HiveServer(service, passwords, where.address, options.port, where.tls)
            hive.start()
        parts.callback(hive.stop)
        with _listening(where, options.web_port, "--web-port"):
            port = options.web_port
            console = Console(service, passwords, where.address, port, where.tls, where.names)
            console.start()
        parts.callback(console.stop)
        parts.callback(service.cancel_all)  # first, since the others wait for their clients
        lines = {
            "Warehouse": warehouse,
            "HiveServer2": where.jdbc_url(hive.port),
            "Console": console.url,
            "Password": login,
        }
        write(sys.stderr, "".join(f"{label + ':':13}{text}\n" for label, text in lines.items()))
        turn = service.admission.turn
        runner = Runner(
            warehouse, settings.texts, turn, confinement, passwords.has_user, audit=service.audit
        )
        if not options.read_only:
            parts.enter_context(_scheduling(runner, stop))
        stop.wait()


def _passwords(users: Path | None, password: str | None) -> tuple[Passwords, str]:
    """The password check, and a line for the operator that shows only a generated password."""
    if users:
        return UsersFile(users), f"each user's own, from {users}"
    if password:
        return SharedPassword(password), f"the one in ${PASSWORD_VARIABLE}, with any user name"
    generated = secrets.token_hex(12)
    return SharedPassword(generated), f"{generated} with any user name"


def _check_out_of_reach(secret: Path, folders: list[Path]) -> None:
    places = (secret.resolve(), secret.parent.resolve() / secret.name)  # a link, and its target
    for folder in folders:
        if any(place.is_relative_to(folder.expanduser().resolve()) for place in places):
            raise SemanticError(f"clients could reach {secret} in {folder}; keep it elsewhere")


def _allow_many_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


@contextmanager
def _scheduling(runner: Runner, stop: threading.Event) -> Iterator[None]:
    def log_failure(claim: Claim) -> None:
        if claim.run.error:
            logging.getLogger(__name__).error("%r", outcome(claim))

    with closing(Scheduler(runner, log_failure)) as scheduler:
        thread = threading.Thread(target=scheduler.run_until, args=[stop], name="warre-scheduler")
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@contextmanager
def _listening(where: Endpoint, port: int, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(
            f"cannot listen on port {port} of {where.address}: {error.strerror}; "
            f"choose another with {option}"
        ) from None
