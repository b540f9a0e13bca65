"""What the metastore records. All of it is immutable: a change is a new value, saved."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from warre.catalog.names import split_database
from warre.core.dialects import WARRE, Dialect
from warre.core.errors import SemanticError
from warre.core.types.data_types import DataType

DEFAULT_DATABASE = "default"
INFORMATION_SCHEMA = "information_schema"
NO_DATABASE = ""  # of the files that a query names by their path
METADATA_MARK = "$"  # as in `orders$snapshots`, which describes the table `orders`
UNDECLARED_ID = "files-"  # how the id of their table begins


@dataclass(frozen=True)
class Owner:
    """`kind` is USER or ROLE, or else GROUP, which is a label that grants nothing."""

    kind: str
    name: str


@dataclass(frozen=True)
class Database:
    name: str
    location: str
    comment: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    owner: Owner | None = None


@dataclass(frozen=True)
class TableName:
    """Both parts are in lower case. An attached catalog's database is like `lake.sales`."""

    database: str
    table: str

    @property
    def catalog(self) -> str | None:
        """None for the warehouse's own."""
        return split_database(self.database)[0]

    @property
    def own_database(self) -> str:
        """The database's name within its catalog."""
        return split_database(self.database)[1]

    def __str__(self) -> str:
        return f"{self.database}.{self.table}" if self.database else self.table


@dataclass(frozen=True)
class TableColumn:
    """`id` is unique in its table and never reused, so it outlives a rename.

    `former_names` find the column in files that have no ids, the latest name first.
    One that `is_added` came by ALTER TABLE, so older lines of text may end before it.
    `spelling` is the name in files that are read with no table, and is never stored.
    """

    id: int
    name: str
    type: DataType
    comment: str | None = None
    former_names: tuple[str, ...] = ()
    is_added: bool = field(default=False, compare=False)
    spelling: str = field(default="", compare=False, repr=False)


def required_fields(columns: Sequence[TableColumn]) -> int:
    """How many fields a whole line of text has at least."""
    return max((at for at, column in enumerate(columns, 1) if not column.is_added), default=1)


@dataclass(frozen=True)
class Format:
    """How files are encoded, in Hive's terms: its class names, and the SerDe's properties.

    `implicit` marks the Parquet that a table gets when its DDL names no format, where Hive
    would have used text. Such a table still takes Hive's default text in LOAD DATA.
    """

    serde: str
    input_format: str
    output_format: str
    properties: Mapping[str, str] = field(default_factory=dict)
    implicit: bool = False


NO_FORMAT = Format("", "", "", implicit=True)


@dataclass(frozen=True)
class SortColumn:
    name: str
    descending: bool = False


@dataclass(frozen=True)
class Bucketing:
    """How rows are to be written. Older files, and those of other programs, may differ."""

    columns: tuple[str, ...]
    count: int
    sorted_by: tuple[SortColumn, ...] = ()


@dataclass(frozen=True)
class Skew:
    """Frequent values, as text. They are recorded, and change neither files nor plans."""

    columns: tuple[str, ...]
    values: tuple[tuple[str | None, ...], ...]
    as_directories: bool = False


@dataclass(frozen=True)
class PartitionField:
    """Divides an Iceberg table's files by a transform of a column, such as `bucket(16, id)`."""

    column: str
    transform: str = "identity"
    size: int | None = None

    def __str__(self) -> str:
        arguments = f"{self.size}, {self.column}" if self.size else self.column
        return self.column if self.transform == "identity" else f"{self.transform}({arguments})"


class ConstraintKind(Enum):
    PRIMARY_KEY = "PRIMARY KEY"
    FOREIGN_KEY = "FOREIGN KEY"
    UNIQUE = "UNIQUE"
    NOT_NULL = "NOT NULL"
    DEFAULT = "DEFAULT"
    CHECK = "CHECK"


@dataclass(frozen=True)
class Constraint:
    """Keys are never `enabled`. `expression` is the SQL of a DEFAULT or a CHECK, in `dialect`.

    A foreign key names what it refers to by ids, which outlive a rename.
    """

    name: str
    kind: ConstraintKind
    columns: tuple[str, ...]
    enabled: bool = True
    rely: bool = False
    expression: str | None = None
    parent_id: str | None = None
    parent_column_ids: tuple[int, ...] = ()
    dialect: Dialect = WARRE


class TableKind(Enum):
    MANAGED = "MANAGED_TABLE"
    EXTERNAL = "EXTERNAL_TABLE"
    VIEW = "VIRTUAL_VIEW"


class LocationKind(Enum):
    """A table over a file or a glob is external, and cannot be written."""

    FOLDER = "folder"
    FILE = "file"
    GLOB = "glob"


PartitionValues = tuple[str | None, ...]
"""One value for each partition column, in its canonical text: `7`, never `07`, for an INT."""


@dataclass(frozen=True)
class ViewDefinition:
    """A query as it was written, with what its names meant at CREATE.

    `database` was the current one, and `sources` has the columns of each table and view read.
    `temporary_functions` are those that the session had. Relative paths start at `folder`.
    A view's `partitions` are labels, with no files. An attached view knows its own catalog by the
    `catalog_alias` that the engine which made it had.
    """

    text: str
    database: str
    sources: Mapping[TableName, tuple[str, ...]]
    partitions: tuple[PartitionValues, ...] = ()
    rewrite_enabled: bool = False
    temporary_functions: tuple[str, ...] = ()
    dialect: Dialect = WARRE
    folder: str = ""
    catalog_alias: str = ""


@dataclass(frozen=True)
class Table:
    """`id` is unique in the warehouse: a table dropped and made again has a new one.

    A view has an empty `location` and `NO_FORMAT`. A materialized view is a managed table with
    a `view`. One with a table format, such as Iceberg, gets its `partitioning` and its `version`
    when a statement opens it. They are never stored, and only that format looks into the version.
    """

    id: str
    name: TableName
    kind: TableKind
    columns: tuple[TableColumn, ...]
    partition_columns: tuple[TableColumn, ...]
    location: str
    format: Format
    properties: Mapping[str, str] = field(default_factory=dict)
    comment: str | None = None
    bucketing: Bucketing | None = None
    skew: Skew | None = None
    constraints: tuple[Constraint, ...] = ()
    owner: Owner | None = None
    view: ViewDefinition | None = None
    temporary: bool = False
    location_kind: LocationKind = LocationKind.FOLDER
    partitioning: tuple[PartitionField, ...] = ()
    version: Hashable = None

    @property
    def all_columns(self) -> tuple[TableColumn, ...]:
        return self.columns + self.partition_columns

    def partitioned_by(self, names: Sequence[str]) -> Table:
        """With these keys of its `partitioning` as partition columns, for a PARTITION clause."""
        keys = [field.column for field in self.partitioning if field.transform == "identity"]
        for name in names:
            if name not in keys:
                listed = ", ".join(map(str, self.partitioning)) or "nothing"
                raise SemanticError(f"{self.name} is partitioned by {listed}, not by {name!r}")
        by_name = {column.name: column for column in self.columns}
        named = tuple(by_name.pop(name) for name in dict.fromkeys(names) if name in by_name)
        return replace(self, columns=tuple(by_name.values()), partition_columns=named)

    @property
    def is_declared(self) -> bool:
        """False if it only stands for the files that a query names by their path."""
        return self.name.database != NO_DATABASE

    @property
    def is_attached(self) -> bool:
        """Whether another system's catalog holds it."""
        return self.name.catalog is not None

    @property
    def is_materialized_view(self) -> bool:
        return self.view is not None and self.kind is not TableKind.VIEW

    @property
    def type_name(self) -> str:
        """Hive's name for what this is."""
        return "MATERIALIZED_VIEW" if self.is_materialized_view else self.kind.value

    @property
    def noun(self) -> str:
        """What a message calls it."""
        if self.view:
            return "materialized view" if self.is_materialized_view else "view"
        return "temporary table" if self.temporary else "table"


@dataclass(frozen=True)
class Partition:
    """A folder of a table's files, with the format and columns that they were written in.

    A table with no partition columns reads as one partition with no values.
    """

    values: PartitionValues
    location: str
    format: Format
    columns: tuple[TableColumn, ...]


@dataclass(frozen=True)
class Tombstone:
    """Keeps a dropped partition, and the folder that it had, from being discovered again."""

    values: PartitionValues
    location: str
