"""Keeps Warre's own files from other users, whatever has copied or unpacked them."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def keep_private(path: str) -> None:
    """Remove other users' access to a file that we own, unless it was made read-only to share."""
    status = os.stat(path)
    mode = stat.S_IMODE(status.st_mode)
    if status.st_uid == os.geteuid() and mode & stat.S_IWUSR and mode & _OTHERS:
        with suppress(OSError):  # a filesystem that is read-only, or has no permissions
            os.chmod(path, mode & ~_OTHERS)
