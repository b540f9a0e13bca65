"""The disk that a query's spilled rows may take."""

from __future__ import annotations

import shutil
import threading
from pathlib import Path

from warre.core.errors import StorageError
from warre.core.settings import SCRATCH_SIZE

_SHARE_OF_FREE_DISK = 0.75
_SPARE_DISK = 64 << 20  # so that other statements can still commit


class ScratchBudget:
    """Counts scratch bytes against `limit` or, with none, against a share of the free disk."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit
        self._held = 0
        self._lock = threading.RLock()  # a finalizer may release while its thread reserves

    def reserve(self, size: int, folder: Path) -> None:
        """Reserve room before writing `size` bytes in the folder. Fails if there is none."""
        free = shutil.disk_usage(folder).free
        with self._lock:
            limit = self.limit or int((self._held + free) * _SHARE_OF_FREE_DISK)
            if size > free - _SPARE_DISK:
                raise StorageError(
                    f"the query's scratch files would fill the disk of {folder}, which has "
                    f"{free:,} bytes free; make room there, or check the joins' conditions"
                )
            self._take(size, limit)

    def reserve_elsewhere(self, size: int) -> None:
        """The same for a cluster's scratch folder, whose free room is not known."""
        with self._lock:
            self._take(size, self.limit)

    def release(self, size: int) -> None:
        with self._lock:
            self._held -= size

    def _take(self, size: int, limit: int | None) -> None:
        if limit is not None and self._held + size > limit:
            raise StorageError(
                f"the query needs more than its limit of {limit:,} bytes of scratch files; "
                f"check the joins' conditions, or raise {SCRATCH_SIZE.key}"
            )
        self._held += size
