"""The client of Google Cloud Storage, or of the emulator that Google's own tools would use."""

from __future__ import annotations

import os
from datetime import timedelta
from typing import Any

EMULATOR_VARIABLE = "STORAGE_EMULATOR_HOST"

_RETRYING = timedelta(seconds=10)  # the library's own limit is 15 minutes


def connect() -> Any:
    from pyarrow.fs import GcsFileSystem

    if not (emulator := os.environ.get(EMULATOR_VARIABLE)):
        return GcsFileSystem(retry_time_limit=_RETRYING)
    scheme, _, address = emulator.rstrip("/").rpartition("://")
    return GcsFileSystem(
        anonymous=True,
        scheme=scheme or "http",
        endpoint_override=address,
        retry_time_limit=_RETRYING,
    )
