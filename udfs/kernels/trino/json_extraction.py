"""The paths of `json_extract`: `$`, and then `.key`, `[0]` and `["key"]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.sizes import slices_of
from warre.core.scanning.kernels.json_node_codes import ARRAY, AS_WRITTEN, OBJECT
from warre.core.scanning.start_up import BY_PYTHON, is_worth_scanning
from warre.core.types.data_types import STRING
from warre.udfs.kernels.json_trees import JsonFunction
from warre.udfs.kernels.trino.json_documents import (
    ABSENT,
    check_depth,
    scalar_text,
    value_at,
    written,
)

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_STEP = re.compile(r'\.([\w:]+)|\[(\w+)\]|\["((?:[^"\\]|\\["\\])*)"\]')
_BLANK = re.compile(r"[ \t\r\n]*")
_COMPACT = re.compile(r'(?:"[^"\\]*+"|[][{}:,0-9]++|true|false|null)++')
_BLOCK_SIZE = 8 << 20


def path_steps(path: str) -> list[str]:
    """Each step is a key in an object and, if it is a number, a position in an array."""
    if not path.startswith("$") or _STEP.sub("", path[1:]):
        raise SemanticError(
            f"{path!r} is no JSON path; write one such as '$.items[0].id' or '$[\"user-agent\"]'"
        )
    steps = _STEP.findall(path, 1)
    return [key or bare or re.sub(r"\\(.)", r"\1", quoted) for key, bare, quoted in steps]


def found_at(steps: Sequence[str], text: str) -> Any:
    """The value, or ABSENT. As in Trino, the text may be cut off or invalid after that value."""
    with suppress(ValueError, IndexError):
        return value_at(text, _start_of(steps, text))[0]
    return ABSENT


def all_found_at(steps: Sequence[str], roots: JsonValues) -> JsonValues:
    """`found_at` for many rows."""
    found = roots
    for step in steps:
        members = found.member(step)
        found = members.merged(found.item(int(step))) if _is_position(step) else members
    return found


def json_at(steps: Sequence[str], text: str) -> str | None:
    """The JSON text of that value. Most of a log's is already as it would be written."""
    with suppress(ValueError, IndexError, RecursionError):
        start = _start_of(steps, text)
        value, end = value_at(text, start)
        return text[start:end] if _COMPACT.fullmatch(text, start, end) else written(value)
    return None


def _start_of(steps: Sequence[str], text: str) -> int:
    check_depth(text)
    offset = _skip(text, 0)
    for step in steps:
        offset = _member(text, offset, step)
    return offset


def scalars_at(steps: Sequence[str], texts: pl.Series) -> pl.Series:
    blocks = (block.to_series() for block in slices_of(texts.to_frame(), _BLOCK_SIZE))
    return pl.concat(map(partial(_scalars_of_block, steps), blocks))


def _scalars_of_block(steps: Sequence[str], texts: pl.Series) -> pl.Series:
    """The kernel that scans JSON files answers for the rows that it is sure of."""

    def scalars(roots: JsonValues) -> pl.Series:
        found = all_found_at(steps, roots)
        found = found.where(~found.are(ARRAY, OBJECT))
        return found.by_row(found.texts())

    def scalar(text: str) -> str | None:
        return scalar_text(found_at(steps, text))

    in_full = JsonFunction(scalar, scalars, STRING, AS_WRITTEN).answers
    if not (steps and is_worth_scanning(int(texts.estimated_size()), BY_PYTHON)):
        return in_full(texts)
    from warre.udfs.kernels.json_values import scan_values

    route = [steps[0], *(int(step) if _is_position(step) else step for step in steps[1:])]
    if (scanned := scan_values(texts, [route])) is None:
        return in_full(texts)
    values, left = scanned[0].values, scanned[0].left
    return values.scatter(left, in_full(texts.gather(left))) if len(left) else values


def _is_position(step: str) -> bool:
    return step.isascii() and step.isdecimal() and len(step) < 10


def _skip(text: str, offset: int) -> int:
    blank = _BLANK.match(text, offset)
    return blank.end() if blank else offset


def _member(text: str, offset: int, step: str) -> int:
    """Where the member starts, of the object or array at `offset`. It raises ValueError."""
    is_object = text[offset] == "{"
    if not (is_object or (text[offset] == "[" and _is_position(step))):
        raise ValueError(step)
    position = 0
    while True:
        offset = _skip(text, offset + 1)
        if is_object:
            key, offset = value_at(text, offset)
            offset = _skip(text, _next(":", text, offset) + 1)
        if key == step if is_object else position == int(step):
            return offset
        offset, position = _next(",", text, value_at(text, offset)[1]), position + 1


def _next(mark: str, text: str, offset: int) -> int:
    """Where the mark is, which must come next."""
    if text[offset := _skip(text, offset)] != mark:
        raise ValueError(mark)
    return offset
