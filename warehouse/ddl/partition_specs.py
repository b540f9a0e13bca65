"""What a PARTITION clause means for a table: one partition's values, or a choice of partitions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from warre.catalog.model import Partition, PartitionValues, Table
from warre.core.errors import SemanticError, unknown_name
from warre.core.types import data_types
from warre.core.types.data_types import DataType
from warre.sql.statements.alterations import PartitionChoice
from warre.sql.statements.names import PartitionSpec, PartitionTerm
from warre.storage.interface.partition_names import DEFAULT_PARTITION, canonical_partition_value

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def require_partitioned(table: Table) -> None:
    if not table.partition_columns:
        raise SemanticError(f"{table.name} is not a partitioned table")


def partition_values(table: Table, spec: PartitionSpec) -> PartitionValues:
    """The values of a PARTITION clause, which must give every partition column once."""
    values = spec_values(table, spec)
    missing = [c.name for index, c in enumerate(table.partition_columns) if index not in values]
    if missing:
        message = f"a partition of {table.name} also needs a value for {', '.join(missing)}"
        raise SemanticError(message, spec[-1].column.position if spec else None)
    return tuple(values[index] for index in sorted(values))


def spec_values(table: Table, spec: PartitionSpec) -> dict[int, str | None]:
    """The values that the clause gives, by the place of their partition column."""
    values: dict[int, str | None] = {}
    for term in spec:
        index = _column_index(table, term)
        if index in values:
            raise SemanticError(f"{term.column.text!r} is given twice", term.column.position)
        values[index] = _value(term, table.partition_columns[index].type)
    return values


def new_partition_values(table: Table, spec: PartitionSpec) -> PartitionValues:
    """The values for a new partition. NULL's is refused, since only a dynamic insert makes it."""
    for term in spec:
        if DEFAULT_PARTITION in (term.value or ""):
            message = f"{DEFAULT_PARTITION} is reserved for the partition of NULL"
            raise SemanticError(message, term.column.position)
    return partition_values(table, spec)


def matching_partitions(
    table: Table, partitions: Sequence[Partition], spec: PartitionSpec
) -> list[Partition]:
    tests = [_test(table, term) for term in spec]
    return [p for p in partitions if all(test(p.values) for test in tests)]


def find_partition(table: Table, partitions: Sequence[Partition], spec: PartitionSpec) -> Partition:
    """The partition that the clause names. For an unpartitioned table the clause is empty."""
    values = partition_values(table, spec)
    if found := next((p for p in partitions if p.values == values), None):
        return found
    raise no_such_partition(table, spec)


def chosen_partitions(
    table: Table, partitions: Sequence[Partition], choice: PartitionChoice
) -> list[Partition]:
    """The partitions that match the clause. If it gives a value, finding none is an error."""
    for column in choice.open_columns:
        _column_index(table, PartitionTerm(column, "=", None))
    chosen = matching_partitions(table, partitions, choice.spec)
    if choice.spec and not chosen:
        raise no_such_partition(table, choice.spec)
    return chosen


def no_such_partition(table: Table, spec: PartitionSpec) -> SemanticError:
    terms = ", ".join(f"{term.column.text} {term.operator} {term.value!r}" for term in spec)
    return SemanticError(f"{table.name} has no partition ({terms})", spec[0].column.position)


def _test(table: Table, term: PartitionTerm) -> Callable[[PartitionValues], bool]:
    """Values compare in their column's type. The partition of NULL matches only its own name."""
    index = _column_index(table, term)
    data_type = table.partition_columns[index].type
    compare = _OPERATORS[term.operator]
    if term.operator in ("=", "<>"):
        wanted = _value(term, data_type)
        if wanted is None:
            return lambda values: compare(values[index], None)
        return lambda values: values[index] is not None and compare(values[index], wanted)
    bound = _bound(term, data_type)
    typed = type(bound)
    return lambda values: (value := values[index]) is not None and compare(typed(value), bound)


def _bound(term: PartitionTerm, data_type: DataType) -> Decimal | float | str:
    """The value to compare with. Rounding it to the column's type would change what matches."""
    if data_type in data_types.FLOATS:
        return float(_required_value(term, data_types.DOUBLE))
    if data_types.is_numeric(data_type):
        scale = data_type.scale if isinstance(data_type, data_types.DecimalType) else 0
        _required_value(term, data_types.DecimalType(data_types.MAX_PRECISION, scale))
        return Decimal(str(term.value))
    return _required_value(term, data_types.STRING if data_types.is_text(data_type) else data_type)


def _required_value(term: PartitionTerm, data_type: DataType) -> str:
    value = _value(term, data_type)
    if value is None:
        message = f"{DEFAULT_PARTITION} can be compared only with = and <>"
        raise SemanticError(message, term.column.position)
    return value


def _value(term: PartitionTerm, data_type: DataType) -> str | None:
    if not term.value:  # more likely a variable left empty than a wish to name NULL's partition
        message = f"{term.column.text!r} needs a value; NULL's partition is '{DEFAULT_PARTITION}'"
        raise SemanticError(message, term.column.position)
    try:
        return canonical_partition_value(term.value, data_type)
    except SemanticError as error:
        raise error.at(term.column.position) from None


def _column_index(table: Table, term: PartitionTerm) -> int:
    require_partitioned(table)
    names = [column.name for column in table.partition_columns]
    if term.column.text not in names:
        raise unknown_name("partition column", term.column.text, names).at(term.column.position)
    return names.index(term.column.text)
