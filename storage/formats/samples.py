"""A few of a table's files, for those who guess at the form of them all."""

from __future__ import annotations

from collections.abc import Sequence

from warre.storage.fs.files import DataFile

_SAMPLED_FILES = 64


def sample_of(files: Sequence[DataFile]) -> list[DataFile]:
    """Files spread evenly by name, and the newest, which is likeliest to have a new column."""
    if len(files) <= _SAMPLED_FILES:
        return list(files)
    spread = [files[n * (len(files) - 1) // (_SAMPLED_FILES - 1)] for n in range(_SAMPLED_FILES)]
    return list(dict.fromkeys([*spread, max(files, key=lambda file: file.modified_ns)]))
