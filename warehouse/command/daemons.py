"""What `warre serve` and `warre scheduler` share. Nothing here imports Polars."""

from __future__ import annotations

import argparse
import signal
import threading

from warre.guards.confinement import CODE_OPTION, ENVIRONMENT_OPTION, PATH_OPTION, Confinement

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def add_confinement_options(parser: argparse.ArgumentParser, title: str) -> None:
    add = parser.add_argument_group(title).add_argument
    add(
        PATH_OPTION,
        dest="paths",
        metavar="DIR",
        action="append",
        default=[],
        help="read and write files under this folder or s3:// prefix",
    )
    add(CODE_OPTION, dest="code", action="store_true", help="run their own scripts and Python")
    add(ENVIRONMENT_OPTION, dest="environment", action="store_true", help="read ${env:NAME}")


def confinement_of(options: argparse.Namespace) -> Confinement:
    return Confinement(tuple(options.paths), options.code, options.environment)


def stop_at_a_signal() -> threading.Event:
    """A second signal ends the process at once, which a warehouse survives."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in _STOP_SIGNALS:
        signal.signal(number, on_signal)
    return stop
