"""`warre scheduler`. Nothing here imports Polars until its thread pool has been sized."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from contextlib import closing, nullcontext

from warre.command.daemons import (
    add_audit_options,
    add_confinement_options,
    confinement_of,
    log_to_stderr,
    stop_at_a_signal,
)
from warre.command.startup import assignment, load_engine, noting_new_warehouse, size_thread_pool
from warre.command.warehouse_options import CommandParser, address_in
from warre.core.settings import MEMORY, Settings
from warre.display.terminal import report_note


def run_scheduler(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    settings = Settings(dict(options.hiveconf))
    size_thread_pool(settings)
    load_engine()

    from warre.audit.log import AuditLog
    from warre.scheduler.claims import Claim
    from warre.scheduler.loop import RUNS_AT_ONCE, Scheduler, outcome
    from warre.scheduler.runner import Runner
    from warre.storage.store import Store

    has_failed = False

    def report(claim: Claim) -> None:
        nonlocal has_failed
        has_failed |= claim.run.error is not None
        report_note(outcome(claim))

    log_to_stderr()
    warehouse, stop = address_in(options), stop_at_a_signal()
    share = nullcontext(max(1, settings[MEMORY] // RUNS_AT_ONCE))
    with noting_new_warehouse(options.warehouse), closing(Store(warehouse)) as store:
        audit = AuditLog.of(store, options.audit_size)
    runner = Runner(
        warehouse, settings.texts, lambda _: share, confinement_of(options), audit=audit
    )
    scheduler = Scheduler(runner, report)
    with closing(audit), closing(scheduler):
        if options.once:
            scheduler.run_due(stop)
        else:
            report_note(f"Running the scheduled queries of {warehouse}. Ctrl-C stops.")
            scheduler.run_until(stop)
    # All is closed. Python's own exit can abort while Polars winds down a cancelled query.
    os._exit(int(options.once and has_failed))


def _parser() -> argparse.ArgumentParser:
    parser = CommandParser(
        prog="warre scheduler",
        description="Run the warehouse's scheduled queries as they fall due, until stopped.",
    )
    add = parser.add_argument
    add("--once", action="store_true", help="run what is due and exit, with 1 if a run failed")
    add(
        "--hiveconf",
        metavar="KEY=VALUE",
        type=assignment,
        action="append",
        default=[],
        help="a setting that every run starts with",
    )
    add_confinement_options(parser, "what the schedules of a server's clients may do")
    add_audit_options(parser)
    return parser
