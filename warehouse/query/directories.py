"""INSERT OVERWRITE DIRECTORY writes its folder as a table that the catalog does not know."""

from __future__ import annotations

import os
from hashlib import sha256

from warre.catalog.model import Table, TableColumn, TableKind, TableName
from warre.sql.analyzer.analyze import DirectoryTarget, InsertTarget
from warre.storage.formats.registry import check_format
from warre.storage.fs.filesystem import real_path
from warre.user_paths import path_or_url


def as_table(target: DirectoryTarget) -> InsertTarget:
    """Describe the directory that an INSERT writes as an external table.

    The id is a hash of the folder, so a later statement recognizes an earlier one's files.
    """
    folder = real_path(path_or_url(target.path))
    columns = tuple(
        TableColumn(place + 1, f"_col{place}", column.type)
        for place, column in enumerate(target.plan.columns)
    )
    check_format(target.format, columns, {})
    table = Table(
        id=sha256(os.fsencode(folder)).hexdigest(),
        name=TableName("directory", os.path.basename(folder)),
        kind=TableKind.EXTERNAL,
        columns=columns,
        partition_columns=(),
        location=folder,
        format=target.format,
    )
    return InsertTarget(table, (), True, False, target.plan, is_directory=True)
