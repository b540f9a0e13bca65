"""Finds a file's deletion vector, which is in a file of vectors or in the log itself."""

from __future__ import annotations

from base64 import b85decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.storage.fs.files import DataFile
from warre.storage.lake.deletion_vectors import FRAME_SIZE, DeletionVector, positions_in
from warre.storage.lake.delta.log import log_folder, naming_damage, resolved
from warre.storage.lake.splits import DeletedRows

Descriptor = Mapping[str, Any]

_LOWER = "abcdefghijklmnopqrstuvwxyz"
_FROM_Z85 = str.maketrans(  # to the alphabet of Python's own base 85
    f"0123456789{_LOWER}{_LOWER.upper()}.-:+=^!/*?&<>()[]{{}}@%$#",
    f"0123456789{_LOWER.upper()}{_LOWER}!#$%&()*+-;<=>?@^_`{{|}}~",
)
_UUID_LENGTH = 20
_HEADER_SIZE = 1


@dataclass(frozen=True)
class InlineVector:
    data: bytes

    def positions(self, context: TaskContext) -> pl.Series:
        return positions_in(self.data, "the log of a Delta table")


def vector_path(vector: Descriptor | None, location: str) -> str | None:
    if vector is None or (kind := vector["storageType"]) == "i":
        return None
    if kind not in ("u", "p"):
        raise Unsupported(f"{location} has a deletion vector of the storage type {kind!r}")
    with naming_damage(log_folder(location)):
        text = vector["pathOrInlineDv"]
        if kind == "p":
            return resolved(text, location)
        prefix, name = text[:-_UUID_LENGTH], UUID(bytes=_decoded(text[-_UUID_LENGTH:]))
    return f"{location}/{prefix}/deletion_vector_{name}.bin"


def deleted_rows(vector: Descriptor, file: DataFile | None) -> DeletedRows:
    with naming_damage("a deletion vector in the log of a Delta table"):
        size = int(vector["sizeInBytes"])
        if file is None:
            return InlineVector(_decoded(vector["pathOrInlineDv"])[:size])
        return DeletionVector(file, vector["offset"] or _HEADER_SIZE, size + FRAME_SIZE)


def _decoded(text: str) -> bytes:
    return b85decode(text.translate(_FROM_Z85))
