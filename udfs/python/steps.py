"""The steps of a MapReduce job that are written in Python, as plans hold them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from warre.udfs.python.functions import Code


class Role(StrEnum):
    MAPPER = "mapper"  # f(*row) gives rows
    COMBINER = "combiner"  # a reducer that sees only one map task's rows
    PARTITIONER = "partitioner"  # f(key, reducers) gives a reducer's number
    REDUCER = "reducer"  # f(key, rows) gives rows


@dataclass(frozen=True)
class Step:
    """`reducers` is their number, where the job fixes it."""

    role: Role
    name: str
    code: Code
    reducers: int | None = None

    def __str__(self) -> str:
        return f"{self.role} {self.name}"
