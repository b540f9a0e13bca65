"""ORC's libraries take each time zone from a file of its name, in the folder that TZDIR names.

A machine may have no such folder, and none has Java's names, such as PST and GMT+08:00.
"""

from __future__ import annotations

import atexit
import os
import shutil
import struct
import tempfile
import threading
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from importlib import resources
from pathlib import Path

from warre.core.values.time_zones import java_zone, zone_name

_SYSTEM_FOLDER = "/usr/share/zoneinfo"
_ALWAYS_NEEDED = ("GMT", "UTC")
_LOCK = threading.Lock()


def provide_zones(names: Iterable[str] = ()) -> None:
    """Make sure these zones have tz files. If one is missing, point TZDIR at our own."""
    with _LOCK:
        for name in (*_ALWAYS_NEEDED, *names):
            if not _is_provided(name) and zone_name(name) == name:
                os.environ["TZDIR"] = str(_own_folder())
                if not _is_provided(name):
                    (_own_folder() / name).write_bytes(_zone_file(java_zone(name)))


def _is_provided(name: str) -> bool:
    return os.path.isfile(f"{os.environ.get('TZDIR', _SYSTEM_FOLDER)}/{name}")


@cache
def _own_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="warre-zones-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for entry in resources.files("tzdata.zoneinfo").iterdir():
        (folder / entry.name).symlink_to(str(entry))
    return folder


def _zone_file(zone: str | timedelta) -> bytes:
    """A zone's TZif file. For a fixed offset, one with no transitions is built."""
    if isinstance(zone, str):
        return (_own_folder() / zone).read_bytes()
    abbreviation = b"GMT\0"
    counts = struct.pack(">6I", 0, 0, 0, 0, 1, len(abbreviation))
    local_time = struct.pack(">i2B", int(zone.total_seconds()), 0, 0)
    return b"TZif" + bytes(16) + counts + local_time + abbreviation
