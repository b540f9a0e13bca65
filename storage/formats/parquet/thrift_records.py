"""The records of Parquet's indexes, which Arrow does not give to Python. Other fields are skipped.

The numbers of the fields are those of parquet.thrift.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import TMemoryBuffer


@dataclass(frozen=True)
class _Type:
    code: int
    arguments: Any = None


def _record(name: str, **fields: tuple[int, _Type]) -> Any:
    """A class for Thrift to fill, in which a field that the bytes lack is None."""
    by_number = {n: (n, of.code, key, of.arguments, None) for key, (n, of) in fields.items()}
    spec = tuple(map(by_number.get, range(max(by_number, default=0) + 1)))
    return type(name, (TBase,), {"thrift_spec": spec, **dict.fromkeys(fields)})


def _struct(record: Any) -> _Type:
    return _Type(TType.STRUCT, [record, record.thrift_spec])


def _list(element: _Type) -> _Type:
    return _Type(TType.LIST, (element.code, element.arguments, False))


_INT, _LONG, _BYTES = _Type(TType.I32), _Type(TType.I64), _Type(TType.STRING, "BINARY")
_FIRST_CHOICE = _struct(_record("Union", is_first=(1, _struct(_record("Empty")))))

_ColumnChunk = _record(
    "ColumnChunk",
    offset_index_offset=(4, _LONG),
    offset_index_length=(5, _INT),
    column_index_offset=(6, _LONG),
    column_index_length=(7, _INT),
)
_RowGroup = _record("RowGroup", columns=(1, _list(_struct(_ColumnChunk))))
_PageLocation = _record("PageLocation", offset=(1, _LONG), size=(2, _INT), first_row=(3, _LONG))

FileMetaData = _record("FileMetaData", row_groups=(4, _list(_struct(_RowGroup))))
OffsetIndex = _record("OffsetIndex", pages=(1, _list(_struct(_PageLocation))))
ColumnIndex = _record("ColumnIndex", least=(2, _list(_BYTES)), most=(3, _list(_BYTES)))
BloomFilterHeader = _record(
    "BloomFilterHeader",
    size=(1, _INT),
    algorithm=(2, _FIRST_CHOICE),
    hash=(3, _FIRST_CHOICE),
    compression=(4, _FIRST_CHOICE),
)


def parse(record: Any, data: bytes) -> tuple[Any, int]:
    """The record at the start of the bytes and its length, or None if it cannot be read."""
    source, parsed = TMemoryBuffer(data), record()
    try:
        parsed.read(TCompactProtocolAccelerated(source, container_length_limit=len(data)))
    except (TException, EOFError, TypeError, ValueError, OverflowError):
        return None, 0
    return parsed, source.cstringio_buf.tell()
