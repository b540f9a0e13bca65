"""Recognizes the folders of Hive's transactional tables, whose files are not all live rows."""

from __future__ import annotations

import re

from warre.core.errors import Unsupported
from warre.storage.tables.files import TableFiles

_TRANSACTION_FOLDER = re.compile(r"/((?:delete_)?delta_\d{7,}_\d{7,}|base_\d{7})(?:_v?\d+)*/")


def refuse_hive_transactions(files: TableFiles) -> None:
    for listed in files.partitions:
        below = len(listed.partition.location)
        for file in listed.files:
            if found := _TRANSACTION_FOLDER.search(file.path, below):
                raise Unsupported(
                    f"{files.table.name} has the folder {found[1]} of a transactional Hive table, "
                    "whose live rows only Hive can tell; in Hive, copy it to an external table"
                )
