"""Finds the files that only repeat another: a log and its own gzip, while it is being rotated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from warre.catalog.model import Table, TableKind
from warre.core.errors import StorageError
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.compression import Read, codec_in
from warre.storage.formats.text.decoding import contents
from warre.storage.fs.files import DataFile

_STEP = 64 << 10


def copies_among(table: Table, files: Sequence[DataFile]) -> dict[DataFile, DataFile]:
    """Each file whose text is that of another, or the start of it, and that other.

    What was loaded twice into a managed table is meant to be there twice.
    """
    if table.kind is not TableKind.EXTERNAL:
        return {}
    return dict(filter(None, (_copy_and_original(*pair) for pair in _namesakes(files))))


def _namesakes(files: Sequence[DataFile]) -> Iterator[tuple[DataFile, DataFile]]:
    by_path = {file.path: file for file in files if file.size}
    for path, file in by_path.items():
        if plain := by_path.get(path.rpartition(".")[0]):
            yield plain, file


@lru_cache(maxsize=1024)
def _copy_and_original(plain: DataFile, packed: DataFile) -> tuple[DataFile, DataFile] | None:
    try:
        with open_listed(plain, may_grow=True) as one, open_listed(packed, may_grow=True) as other:
            if not codec_in(other, packed.path):
                return None
            read_plain, read_packed = contents(one, plain), contents(other, packed)
            while unpacked := _until_damage(read_packed):
                text = read_plain(len(unpacked))
                if text != unpacked:
                    return (plain, packed) if unpacked.startswith(text) else None
            return packed, plain
    except StorageError:  # the scan will report it
        return None


def _until_damage(read: Read) -> bytes:
    """A file that is still being compressed is cut short."""
    try:
        return read(_STEP)
    except OSError:
        return b""
