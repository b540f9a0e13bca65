"""The names of a bucketed table's files."""

from __future__ import annotations

import os
import re

_HIVE_NAME = re.compile(r"([0-9]{1,9})_[0-9]+(?:[_.].*)?")


def bucket_file_stem(bucket: int, unique: str) -> str:
    """Hive and Trino take the bucket from the first number, and Spark from the last."""
    return f"{bucket:06}_0_{unique}_{bucket:05}"


def bucket_of_file(path: str) -> int | None:
    match = _HIVE_NAME.fullmatch(os.path.basename(path))
    return int(match[1]) if match else None
