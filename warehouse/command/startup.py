"""What `warre` and `warre serve` both do as they start. Nothing here imports Polars."""

from __future__ import annotations

import argparse
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from warre.core.settings import WORKERS, Settings
from warre.display.terminal import report_note
from warre.locations import warehouse_address
from warre.storage.fs.paths import STATE_FOLDER


def utf8_text(argument: str) -> str:
    try:
        return os.fsencode(argument).decode()
    except UnicodeDecodeError:
        raise argparse.ArgumentTypeError("expected UTF-8 text") from None


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = utf8_text(text).partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key, value


def size_thread_pool(settings: Settings) -> None:
    if WORKERS.key in settings.texts:
        os.environ["POLARS_MAX_THREADS"] = str(min(settings[WORKERS], WORKERS.default()))


def load_engine() -> None:
    """Import the engine with garbage collection off, which would add a third to a short run."""
    gc.disable()
    import_module("warre.handlers.data.queries")
    gc.freeze()
    gc.enable()


@contextmanager
def noting_new_warehouse(given: str | None) -> Iterator[None]:
    """Surround the opening of the --warehouse, whose name may have been mistyped."""
    from warre.storage.fs import filesystem  # by now the engine has loaded it

    home = given and warehouse_address(given, "").home
    is_new = home and not filesystem.exists(f"{home}/{STATE_FOLDER}")
    yield
    if is_new:
        report_note(f"Created a new, empty warehouse in {home}.")
