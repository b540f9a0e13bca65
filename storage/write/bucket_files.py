"""The names of a bucketed table's files.

A table's buckets can be redefined, and other programs hash otherwise, so a number in a name proves
nothing. Warre adds a seal: a hash of the bucket, of the rule that chose it and of the file's bytes.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from xxhash import xxh3_64_hexdigest

from warre.catalog.checksums import Checksum
from warre.catalog.model import Table
from warre.storage.fs.files import DataFile

_HIVE_NAME = re.compile(r"([0-9]{1,9})_[0-9]+(?:[_.].*)?")


def bucket_file_stem(bucket: int, unique: str) -> str:
    """Hive and Trino take the bucket from the first number, and Spark from the last."""
    return f"{bucket:06}_0_{unique}_{bucket:05}"


def bucket_of_file(path: str) -> int | None:
    match = _HIVE_NAME.fullmatch(os.path.basename(path))
    return int(match[1]) if match else None


class BucketSeals:
    def __init__(self, table: Table) -> None:
        assert table.bucketing
        by_name = {column.name: f"{column.id} {column.type}" for column in table.columns}
        keys = " ".join(by_name[name] for name in table.bucketing.columns)
        is_old_hash = table.properties.get("bucketing_version") == "1"
        self._rule = f"{table.id} {keys} {table.bucketing.count} {is_old_hash}"

    def of(self, bucket: int, checksum: Checksum) -> str:
        return xxh3_64_hexdigest(f"{self._rule} {bucket} ".encode() + checksum.digests)

    def rule_out(self, file: DataFile, buckets: Collection[int]) -> bool:
        """Whether the file surely has no row of these buckets."""
        bucket = bucket_of_file(file.path)
        if bucket is None or bucket in buckets or (checksum := file.written_checksum) is None:
            return False
        return self.of(bucket, checksum) in os.path.basename(file.path)
