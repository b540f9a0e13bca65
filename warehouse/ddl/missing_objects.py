"""A DROP that has no IF EXISTS and finds nothing to drop."""

from __future__ import annotations

from collections.abc import Callable

from warre.core.errors import WarreError
from warre.core.settings import DROP_IGNORES_MISSING, Settings


def report_missing(error: WarreError, settings: Settings, warn: Callable[[str], None]) -> None:
    """Hive's scripts rely on it not failing, but the name may have been mistyped."""
    if not settings[DROP_IGNORES_MISSING]:
        raise error
    warn(f"nothing was dropped: {error.message}")
