"""What `warre serve` and `warre scheduler` share. Nothing here imports Polars."""

from __future__ import annotations

import argparse
import logging
import signal
import threading

from warre.core.settings import MEMORY
from warre.guards.confinement import CODE_OPTION, ENVIRONMENT_OPTION, PATH_OPTION, Confinement

AUDIT_SIZE = 500 << 20

_LEAST_AUDIT_SIZE = 1 << 20
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def add_confinement_options(parser: argparse.ArgumentParser, title: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group(title)
    add = group.add_argument
    add(
        PATH_OPTION,
        dest="paths",
        metavar="DIR",
        action="append",
        default=[],
        help="read and write files under this folder or URL",
    )
    add(CODE_OPTION, dest="code", action="store_true", help="run their own scripts and Python")
    add(ENVIRONMENT_OPTION, dest="environment", action="store_true", help="read ${env:NAME}")
    return group


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the audit log").add_mutually_exclusive_group().add_argument
    add(
        "--audit-size",
        metavar="SIZE",
        type=_audit_size,
        default=AUDIT_SIZE,
        help=f"of all its files, past which the oldest go (default: {AUDIT_SIZE >> 20}MB)",
    )
    add("--no-audit", dest="audit_size", action="store_const", const=0, help="keep none")


def _audit_size(text: str) -> int:
    try:
        if (size := MEMORY.parse(text)) < _LEAST_AUDIT_SIZE:
            raise ValueError(f"at least {_LEAST_AUDIT_SIZE >> 20}MB")
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected {error}, not {text!r}") from None
    return size


def confinement_of(options: argparse.Namespace) -> Confinement:
    return Confinement(tuple(options.paths), options.code, options.environment)


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from warre.core.masking import masked_message

        return masked_message(super().format(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter("%(asctime)s %(levelname)s: %(message)s"))
    logging.basicConfig(handlers=[handler])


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
