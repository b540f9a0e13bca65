"""The statements about databases, tables, functions and settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from warre.catalog.model import Bucketing, ConstraintKind, Format, PartitionField, Skew
from warre.core.dialects import WARRE, Dialect
from warre.core.errors import Position
from warre.core.types.data_types import DataType
from warre.sql.statements.base import Statement
from warre.sql.statements.names import (
    Name,
    NamedFiles,
    PartitionSpec,
    QualifiedName,
)

if TYPE_CHECKING:
    from warre.sql.parser.syntax import Syntax
    from warre.udfs.python.inline import InlineCode

ResourceKind = Literal["file", "jar", "archive"]


@dataclass(frozen=True)
class ConstraintDefinition:
    name: str | None
    kind: ConstraintKind
    columns: tuple[str, ...]
    enabled: bool = True
    rely: bool = False
    expression: str | None = None
    parent: QualifiedName | None = None
    parent_columns: tuple[str, ...] = ()
    dialect: Dialect = WARRE
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ColumnDefinition:
    name: Name
    type: DataType
    comment: str | None = None
    constraints: tuple[ConstraintDefinition, ...] = ()


# Databases


@dataclass(frozen=True)
class CreateDatabase(Statement):
    name: Name
    if_not_exists: bool = False
    comment: str | None = None
    location: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DropDatabase(Statement):
    name: Name
    if_exists: bool = False
    cascade: bool = False


@dataclass(frozen=True)
class Use(Statement):
    database: Name


# Tables


@dataclass(frozen=True)
class CreateTable(Statement):
    """`row_format` is what ROW FORMAT says, over text files; `file_format` is STORED AS."""

    name: QualifiedName
    external: bool = False
    if_not_exists: bool = False
    columns: tuple[ColumnDefinition, ...] = ()
    comment: str | None = None
    partition_columns: tuple[ColumnDefinition, ...] = ()
    row_format: Format | None = None
    file_format: Format | None = None
    location: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    query: Syntax | None = None
    like: QualifiedName | None = None
    bucketing: Bucketing | None = None
    skew: Skew | None = None
    constraints: tuple[ConstraintDefinition, ...] = ()
    temporary: bool = False
    or_replace: bool = False
    partition_names: tuple[Name, ...] = ()  # from a PARTITIONED BY with names but no types
    partitioning: tuple[PartitionField, ...] = ()  # of a table format, every key in its order


@dataclass(frozen=True)
class DropTable(Statement):
    name: QualifiedName
    if_exists: bool = False
    purge: bool = False


@dataclass(frozen=True)
class LoadData(Statement):
    path: str
    table: QualifiedName
    partition: PartitionSpec = ()
    local: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class ExportTable(Statement):
    table: QualifiedName
    partition: PartitionSpec
    path: str


@dataclass(frozen=True)
class CopyTo(Statement):
    """COPY ...

    TO. `format` and `compression` are in lower case, and default from the path's suffixes.
    """

    query: Syntax
    path: str
    format: str | None = None
    compression: str | None = None
    partition_by: tuple[Name, ...] = ()
    overwrite: bool = False
    header: bool | None = None
    delimiter: str | None = None
    escapes_formulas: bool = True


@dataclass(frozen=True)
class ImportTable(Statement):
    """With no `table`, the name is the exported one."""

    path: str
    table: QualifiedName | None = None
    partition: PartitionSpec = ()
    external: bool = False
    location: str | None = None


# Partitions


@dataclass(frozen=True)
class NewPartition:
    spec: PartitionSpec
    location: str | None = None


@dataclass(frozen=True)
class AddPartitions(Statement):
    table: QualifiedName
    partitions: tuple[NewPartition, ...]
    if_not_exists: bool = False


@dataclass(frozen=True)
class DropPartitions(Statement):
    table: QualifiedName
    specs: tuple[PartitionSpec, ...]
    if_exists: bool = False
    purge: bool = False


@dataclass(frozen=True)
class RepairTable(Statement):
    """MSCK. With neither `add` nor `drop`, it only reports."""

    table: QualifiedName
    add: bool = False
    drop: bool = False


# SHOW and DESCRIBE


@dataclass(frozen=True)
class ShowDatabases(Statement):
    pattern: str | None = None
    catalog: Name | None = None


@dataclass(frozen=True)
class ShowTables(Statement):
    database: Name | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class ShowColumns(Statement):
    table: QualifiedName
    pattern: str | None = None


@dataclass(frozen=True)
class ShowCounters(Statement):
    pass


@dataclass(frozen=True)
class ShowRejects(Statement):
    table: QualifiedName | NamedFiles | None = None


@dataclass(frozen=True)
class ShowPartitions(Statement):
    table: QualifiedName
    spec: PartitionSpec = ()


@dataclass(frozen=True)
class ShowTableProperties(Statement):
    table: QualifiedName
    key: str | None = None


@dataclass(frozen=True)
class ShowCreateTable(Statement):
    table: QualifiedName


@dataclass(frozen=True)
class ShowCreateDatabase(Statement):
    name: Name


@dataclass(frozen=True)
class ShowTableExtended(Statement):
    database: Name | None
    pattern: str
    partition: PartitionSpec = ()


@dataclass(frozen=True)
class ShowConf(Statement):
    key: str


@dataclass(frozen=True)
class DescribeDatabase(Statement):
    name: Name
    extended: bool = False


@dataclass(frozen=True)
class DescribeQuery(Statement):
    query: Syntax


@dataclass(frozen=True)
class DescribeTable(Statement):
    """`column` is a path: a column, then struct fields, `$elem$`, `$key$` or `$value$`."""

    table: QualifiedName | NamedFiles
    partition: PartitionSpec = ()
    column: tuple[Name, ...] = ()
    formatted: bool = False
    extended: bool = False


# Functions and the files that they need


@dataclass(frozen=True)
class CreateFunction(Statement):
    """`code` is either 'module.function' or written out. `files` are those of USING FILE."""

    name: QualifiedName
    code: str | InlineCode
    files: tuple[str, ...] = ()
    or_replace: bool = False
    temporary: bool = True
    if_not_exists: bool = False


@dataclass(frozen=True)
class ReloadFunctions(Statement):
    pass


@dataclass(frozen=True)
class DropFunction(Statement):
    name: QualifiedName
    temporary: bool = False
    if_exists: bool = False


@dataclass(frozen=True)
class CreateMacro(Statement):
    name: Name
    parameters: tuple[tuple[Name, DataType], ...]
    body: Syntax


@dataclass(frozen=True)
class DropMacro(Statement):
    name: Name
    if_exists: bool = False


@dataclass(frozen=True)
class ShowFunctions(Statement):
    pattern: str | None = None


@dataclass(frozen=True)
class DescribeFunction(Statement):
    name: QualifiedName
    extended: bool = False


@dataclass(frozen=True)
class AddResource(Statement):
    kind: ResourceKind
    paths: tuple[str, ...]


@dataclass(frozen=True)
class ListResources(Statement):
    """No `paths` means all of that kind."""

    kind: ResourceKind
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class DeleteResource(Statement):
    """No `paths` means all of that kind."""

    kind: ResourceKind
    paths: tuple[str, ...] = ()


# Settings and variables. A key keeps its letter case and its prefix, such as `hivevar:`.


@dataclass(frozen=True)
class SetValue(Statement):
    key: str
    value: str


@dataclass(frozen=True)
class ShowValue(Statement):
    key: str


@dataclass(frozen=True)
class ShowSettings(Statement):
    """A bare SET, or `SET -v`, which lists the defaults too."""

    with_defaults: bool = False


@dataclass(frozen=True)
class Reset(Statement):
    """No `keys` means all."""

    keys: tuple[str, ...] = ()
