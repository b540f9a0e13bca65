"""The kinds of column that a function may take and give in place of single values."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Any, get_args, get_origin

from warre.core.types import data_types
from warre.core.types.data_types import DataType
from warre.core.types.names import parse_type


class BatchKind(Enum):
    """Each value is the library's module name, so that no library is imported to identify it."""

    ARROW = "pyarrow"
    POLARS = "polars"
    NUMPY = "numpy"
    PANDAS = "pandas"


_ELEMENT_TYPES: dict[str, DataType] = {
    "bool": data_types.BOOLEAN,
    "int8": data_types.TINYINT,
    "int16": data_types.SMALLINT,
    "int32": data_types.INT,
    "int64": data_types.BIGINT,
    "float32": data_types.FLOAT,
    "float64": data_types.DOUBLE,
    "str_": data_types.STRING,
    "BooleanArray": data_types.BOOLEAN,
    "Int8Array": data_types.TINYINT,
    "Int16Array": data_types.SMALLINT,
    "Int32Array": data_types.INT,
    "Int64Array": data_types.BIGINT,
    "FloatArray": data_types.FLOAT,
    "DoubleArray": data_types.DOUBLE,
    "StringArray": data_types.STRING,
    "LargeStringArray": data_types.STRING,
    "Date32Array": data_types.DATE,
}


def batch_of(annotation: Any) -> BatchKind | None:
    """The kind of column that an annotation names, if it names one."""
    if get_origin(annotation) is Annotated:
        return batch_of(get_args(annotation)[0])
    named = get_origin(annotation) or annotation
    library = getattr(named, "__module__", "").partition(".")[0]
    is_column = getattr(named, "__name__", "").lower().endswith(("array", "series"))
    return next((batch for batch in BatchKind if is_column and batch.value == library), None)


def element_type(annotation: Any) -> DataType | None:
    """The values' type in `Annotated[pl.Series, "int"]`, `NDArray[np.int32]` or `Int32Array`."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        name = next((note for note in reversed(arguments) if isinstance(note, str)), None)
        return element_type(arguments[0]) if name is None else parse_type(name)
    if arguments:
        return element_type(arguments[-1])
    return _ELEMENT_TYPES.get(getattr(annotation, "__name__", ""))
