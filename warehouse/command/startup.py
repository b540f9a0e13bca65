"""What `warre` and `warre serve` both do as they start. Nothing here imports Polars."""

from __future__ import annotations

import argparse
import gc
import os
from importlib import import_module

from warre.core.settings import WORKERS, Settings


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
