"""The structs of SetClientInfo and GetQueryId, which are newer than PyHive's bindings."""

from __future__ import annotations

from typing import Any

from TCLIService import TCLIService, ttypes
from thrift.Thrift import TType

_TEXT = TType.STRING, "UTF8"
_TEXTS_BY_NAME = TType.MAP, (*_TEXT, *_TEXT, False)


class _Struct:
    """Has the methods of a generated struct, from its `thrift_spec` alone."""

    thrift_spec: tuple[Any, ...]

    def __init__(self, *values: object) -> None:
        names = [field[2] for field in self.thrift_spec if field]
        vars(self).update(dict.fromkeys(names) | dict(zip(names, values, strict=False)))

    def read(self, protocol: Any) -> None:
        protocol.readStruct(self, self.thrift_spec)

    def validate(self) -> None:
        """In each of these, the first member alone is required."""
        if next(iter(vars(self).values())) is None:
            raise ValueError("a required member is missing")


def _struct(first_id: int, **members: Any) -> type[_Struct]:
    """A member is a struct's class, or a pair of a type and its arguments."""
    spec: list[object] = [None] * first_id
    for name, member in members.items():
        is_struct = isinstance(member, type)
        kind, arguments = (TType.STRUCT, (member, member.thrift_spec)) if is_struct else member
        spec.append((len(spec), kind, name, arguments, None))
    return type("Struct", (_Struct,), {"thrift_spec": tuple(spec)})


_STRUCTS = {
    "TSetClientInfoReq": _struct(
        1, sessionHandle=ttypes.TSessionHandle, configuration=_TEXTS_BY_NAME
    ),
    "TSetClientInfoResp": _struct(1, status=ttypes.TStatus),
    "TGetQueryIdReq": _struct(1, operationHandle=ttypes.TOperationHandle),
    "TGetQueryIdResp": _struct(1, queryId=_TEXT),
}
for _method in ("SetClientInfo", "GetQueryId"):
    _STRUCTS[f"{_method}_args"] = _struct(1, req=_STRUCTS[f"T{_method}Req"])
    _STRUCTS[f"{_method}_result"] = _struct(0, success=_STRUCTS[f"T{_method}Resp"])


def struct_named(name: str) -> Any:
    """One of these, or else one of the bindings."""
    return _STRUCTS.get(name) or getattr(TCLIService, name)
