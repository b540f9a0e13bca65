"""What the parser makes of ALTER TABLE, ALTER DATABASE and ANALYZE."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from warre.catalog.model import Bucketing, Format, Skew
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, PartitionSpec, QualifiedName
from warre.sql.statements.nodes import ColumnDefinition, ConstraintDefinition


@dataclass(frozen=True)
class PartitionChoice:
    """`PARTITION (day = '2024-01-31', hr)`: the columns with a value, and those left open."""

    spec: PartitionSpec = ()
    open_columns: tuple[Name, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.spec or self.open_columns)


# Changes to columns


@dataclass(frozen=True)
class AddColumns:
    columns: tuple[ColumnDefinition, ...]
    if_not_exists: bool = False


@dataclass(frozen=True)
class ReplaceColumns:
    columns: tuple[ColumnDefinition, ...]


@dataclass(frozen=True)
class ChangeColumn:
    old_name: Name
    column: ColumnDefinition
    first: bool = False
    after: Name | None = None


@dataclass(frozen=True)
class RenameColumn:
    old_name: Name
    new_name: Name


@dataclass(frozen=True)
class DropColumns:
    names: tuple[Name, ...]
    if_exists: bool = False


ColumnChange = AddColumns | ReplaceColumns | ChangeColumn


@dataclass(frozen=True)
class AlterColumns(Statement):
    table: QualifiedName
    partitions: PartitionChoice
    change: ColumnChange
    cascade: bool = False
    restrict: bool = False


@dataclass(frozen=True)
class EditColumns(Statement):
    """ADD, RENAME or DROP COLUMN. Unlike Hive's own forms, these apply to every partition."""

    table: QualifiedName
    change: AddColumns | RenameColumn | DropColumns


@dataclass(frozen=True)
class RefreshColumns(Statement):
    table: QualifiedName


@dataclass(frozen=True)
class AlterPartitionColumn(Statement):
    table: QualifiedName
    column: ColumnDefinition


# Changes to how and where files are kept


@dataclass(frozen=True)
class AlterFormat(Statement):
    """SET FILEFORMAT gives `files`, SET SERDE gives `serde`, and `properties` are the SerDe's."""

    table: QualifiedName
    partitions: PartitionChoice
    files: Format | None = None
    serde: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SetLocation(Statement):
    table: QualifiedName
    partition: PartitionSpec
    location: str


@dataclass(frozen=True)
class RenameTable(Statement):
    table: QualifiedName
    new_name: QualifiedName


@dataclass(frozen=True)
class RenamePartition(Statement):
    table: QualifiedName
    partition: PartitionSpec
    new_partition: PartitionSpec


@dataclass(frozen=True)
class ExchangePartitions(Statement):
    """Moves the partitions from `source` to `table`."""

    table: QualifiedName
    spec: PartitionSpec
    source: QualifiedName


@dataclass(frozen=True)
class TruncateTable(Statement):
    table: QualifiedName
    partitions: PartitionChoice


@dataclass(frozen=True)
class CompactTable(Statement):
    """COMPACT or CONCATENATE."""

    table: QualifiedName
    partition: PartitionSpec = ()
    concatenate: bool = False


# Changes to the definition alone


@dataclass(frozen=True)
class SetProperties:
    properties: Mapping[str, str]


@dataclass(frozen=True)
class UnsetProperties:
    keys: tuple[str, ...]
    if_exists: bool = False


@dataclass(frozen=True)
class SetBucketing:
    bucketing: Bucketing | None


@dataclass(frozen=True)
class SetBucketCount:
    count: int


@dataclass(frozen=True)
class NotSorted:
    pass


@dataclass(frozen=True)
class SetSkew:
    skew: Skew | None


@dataclass(frozen=True)
class NotStoredAsDirectories:
    pass


@dataclass(frozen=True)
class AddConstraint:
    constraint: ConstraintDefinition


@dataclass(frozen=True)
class DropConstraint:
    name: Name


@dataclass(frozen=True)
class Touch:
    pass


DefinitionChange = (
    SetProperties
    | UnsetProperties
    | SetBucketing
    | SetBucketCount
    | NotSorted
    | SetSkew
    | NotStoredAsDirectories
    | AddConstraint
    | DropConstraint
    | Touch
)


@dataclass(frozen=True)
class AlterDefinition(Statement):
    """Changes a table's definition. With a `partition` it is only validated, and not stored."""

    table: QualifiedName
    partition: PartitionSpec
    change: DefinitionChange


@dataclass(frozen=True)
class AlterDatabase(Statement):
    name: Name
    properties: Mapping[str, str] = field(default_factory=dict)
    location: str | None = None


# Statistics


@dataclass(frozen=True)
class AnalyzeTable(Statement):
    """`columns` is None without FOR COLUMNS, and empty for all of them."""

    table: QualifiedName
    partitions: PartitionChoice
    columns: tuple[str, ...] | None = None
    scan: bool = True


@dataclass(frozen=True)
class UpdateStatistics(Statement):
    table: QualifiedName
    partition: PartitionSpec
    column: Name | None
    figures: Mapping[str, str]
