"""Deletion vectors, which Delta Lake and Iceberg store alike: a mark, then a Roaring bitmap."""

from __future__ import annotations

import zlib
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import StorageError
from warre.storage.formats.opening import open_listed, read_at
from warre.storage.fs.files import DataFile

FRAME_SIZE = 8  # in a file, a vector has its length before it and its checksum after

_MARK = b"\xd1\xd3\x39\x64"


@dataclass(frozen=True)
class DeletionVector:
    """`offset` and `size` are those of the vector with its frame."""

    file: DataFile
    offset: int
    size: int

    def positions(self, context: TaskContext) -> pl.Series:
        with open_listed(self.file) as stream:
            data = read_at(stream, self.size, self.offset)
        if zlib.crc32(vector := data[4:-4]) != int.from_bytes(data[-4:]):
            raise StorageError(f"{self.file.path} is damaged: a deletion vector fails its checksum")
        return positions_in(vector, self.file.path)


def positions_in(vector: bytes, source: str) -> pl.Series:
    import numpy as np
    from pyroaring import BitMap64

    with suppress(ValueError):
        if vector.startswith(_MARK):
            bitmap = BitMap64.deserialize(vector.removeprefix(_MARK))
            return pl.Series(np.frombuffer(bitmap.to_array(), np.int64))
    raise StorageError(f"{source} is damaged: a deletion vector is not a Roaring bitmap")
