"""Picking values out of JSON text, by Hive's small subset of JSONPath."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_batches
from warre.core.frames.sizes import slices_of
from warre.core.java.formatter import double_text
from warre.core.scanning.kernels.json_node_codes import ARRAY, NULL, OBJECT
from warre.core.scanning.start_up import BY_JSON_PATHS, is_worth_scanning
from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_text
from warre.udfs.kernels.json_trees import JsonFunction
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, parameters

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_KEY = re.compile(r"[\w:\s-]+", re.ASCII)
_INDEX = re.compile(r"\[([0-9]{1,9}|\*)\]")
_INDEXES = f"(?:{_INDEX.pattern})"
_PATH = re.compile(rf"\$(?:\.?{_INDEXES}+)?(?:\.{_KEY.pattern}{_INDEXES}*)*", re.ASCII)
_NEEDLESS_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\(.)', re.DOTALL)
_BLOCK_SIZE = 3 << 20  # joined, it grows to 4 MB; Polars would not reuse the memory of 8
_DECODER = json.JSONDecoder(strict=False)
# What Polars may print differently from Hive: containers, and numbers that are not whole.
_PRINTS_DIFFERENTLY = r"\A(?:[\[{]|-?[0-9]+(?:\.[0-9]+|[0-9.]*e[+-]?[0-9]+)\z)"


@dataclass(frozen=True)
class _Step:
    """A key, except at a root that is an array, and then positions; None is `[*]`."""

    key: str | None
    positions: tuple[int | None, ...]


def _whole_path(path: str) -> str | None:
    if _PATH.fullmatch(path):
        return None
    if _PATH.fullmatch(rooted := f"$.{path.lstrip('$.')}") and not path.startswith("$."):
        return f"a path starts with '$.', so write {rooted!r}"
    return (
        "a path is $ and then only .key, [0] and [*], as in '$.items[0].id'; "
        "json_tuple reads a key that has other characters than A to Z, digits, _, - and :"
    )


@scalar(
    "get_json_object",
    "get_json_object(json, path)",
    Example("""get_json_object('{"a": [{"b": 1}, {"b": 2}]}', '$.a[*].b')""", "[1,2]"),
)
@checks_text(1, _whole_path)
def get_json_object(call: Invocation) -> Scalar:
    """The value at a path, as text, or NULL if it is absent or the JSON is not valid.

    A path starts with `$`, and goes on with `.key`, `[0]` and `[*]`.
    """
    return specialized(call, parameters(call, TEXT, TEXT), STRING, _lower, on=[1])


def json_member(text: pl.Expr, key: str) -> pl.Expr:
    """A member of a JSON object, as text. Its key may be one that no path can spell."""
    return over_batches(partial(_extract_column, [_Step(key, ())]), [text], pl.String())


def json_members(text: pl.Expr, keys: Sequence[str]) -> pl.Expr:
    """A struct of several members, which are found in one pass. Its fields go by number."""
    paths = [[_Step(key, ())] for key in keys]
    names = list(map(str, range(len(keys))))

    def kernel(texts: pl.Series) -> pl.Series:
        return pl.DataFrame(dict(zip(names, _by_blocks(paths, texts), strict=True))).to_struct()

    return over_batches(kernel, [text], pl.Struct(dict.fromkeys(names, pl.String)))


def _lower(text: pl.Expr, path: str) -> pl.Expr:
    steps = _steps(path)
    if steps is None:
        return pl.lit(None, pl.String)
    return over_batches(partial(_extract_column, steps), [text], pl.String())


def _steps(path: str) -> list[_Step] | None:
    if not re.match(r"\$(?:[.\[]|\Z)", path):
        return None
    at_array = path.startswith(("$[", "$.["))
    steps: list[_Step] = []
    for part in path[1:].removeprefix(".").split(".") if path != "$" else ():
        key = _KEY.match(part)
        if not key and (steps or not at_array):
            return None
        positions = tuple(None if at == "*" else int(at) for at in _INDEX.findall(part))
        steps.append(_Step(key[0] if key else None, positions))
    return steps


def _extract_column(steps: Sequence[_Step], texts: pl.Series) -> pl.Series:
    """The scanner is the fastest way, where a path from a key with no `[*]` leads to a scalar."""
    if not steps or steps[0].key is None or any(None in step.positions for step in steps):
        return _in_full(steps, texts)
    return _by_blocks([steps], texts)[0]


def _by_blocks(paths: Sequence[Sequence[_Step]], texts: pl.Series) -> list[pl.Series]:
    blocks = (block.to_series() for block in slices_of(texts.to_frame(), _BLOCK_SIZE))
    return list(map(pl.concat, zip(*(_scanned(paths, block) for block in blocks), strict=True)))


def _scanned(paths: Sequence[Sequence[_Step]], texts: pl.Series) -> list[pl.Series]:
    if not is_worth_scanning(int(texts.estimated_size()) * len(paths), BY_JSON_PATHS):
        return [_parsed(steps, texts) for steps in paths]
    from warre.udfs.kernels.json_values import scan_values

    scanned = scan_values(texts, list(map(_route, paths)))
    if scanned is None:
        return [_in_full(steps, texts) for steps in paths]
    columns = []
    for steps, found in zip(paths, scanned, strict=True):
        values = found.values
        if len(rows := found.unusual_numbers):
            numbers = map_distinct(_number_text, [values.gather(rows)], pl.String())
            values = values.scatter(rows, numbers)
        if len(rows := found.left):
            values = values.scatter(rows, _in_full(steps, texts.gather(rows)))
        columns.append(values)
    return columns


def _route(steps: Sequence[_Step]) -> list[str | int]:
    return [part for step in steps for part in (step.key, *step.positions) if part is not None]


def _number_text(written: str) -> str | None:
    return _extract([_Step(None, (0,))], f"[{written}]")


def _parsed(steps: Sequence[_Step], texts: pl.Series) -> pl.Series:
    """Extract a JSON path with Polars, redoing in Python what Hive would print otherwise."""
    if not all(_KEY.fullmatch(step.key or "") for step in steps):
        return _in_full(steps, texts)
    path = "$" + "".join(
        f"['{step.key}']" + "".join(f"[{at}]" for at in step.positions) for step in steps
    )
    values = texts.str.json_path_match(path)
    may_be_there = texts.str.contains_any([f'"{steps[-1].key}"', "\\"])
    rows = values.str.contains(_PRINTS_DIFFERENTLY).fill_null(may_be_there).arg_true()
    if rows.is_empty():
        return values
    return values.scatter(rows, _in_full(steps, texts.gather(rows)))


def _in_full(steps: Sequence[_Step], texts: pl.Series) -> pl.Series:
    return JsonFunction(partial(_extract, steps), partial(_extract_all, steps), STRING).answers(
        texts
    )


def _extract_all(steps: Sequence[_Step], roots: JsonValues) -> pl.Series:
    """`_extract` for many rows. A row has one value, or else a list that the path has gathered."""
    kinds = (ARRAY, OBJECT) if not steps else (ARRAY,) if steps[0].key is None else (OBJECT,)
    found = roots.only(*kinds)
    is_list = found.counts > 1
    for step in steps:
        if step.key is not None:
            was_list, is_list = is_list, is_list | (found.only(ARRAY).counts > 0)
            members = found.unwrapped(~was_list[found.rows]).member(step.key)
            members = members.where(~members.are(NULL))
            found = members.unwrapped(is_list[members.rows])
        if step.positions:
            first, *further = step.positions
            listed, single = found.where(is_list[found.rows]), found.where(~is_list[found.rows])
            found = listed.merged(single.only(ARRAY).children())
            found = found if first is None else found.where(found.ranks == first)
            for at in further:
                found = found.only(ARRAY).children() if at is None else found.item(at)
            is_list = found.counts > 1
    listed, single = found.where(is_list[found.rows]), found.where(~is_list[found.rows])
    texts = single.by_row(single.texts())
    if not len(listed.nodes):
        return texts
    return listed.json_arrays().zip_with(pl.Series(listed.counts > 0), texts)


def _extract(steps: Sequence[_Step], text: str) -> str | None:
    with suppress(ValueError, RecursionError):
        tidy = _NEEDLESS_ESCAPE.sub(r"\1\2", text) if "\\" in text else text
        value, _ = _DECODER.raw_decode(tidy.lstrip())
        roots = (list, dict) if not steps else list if steps[0].key is None else dict
        if not isinstance(value, roots):
            return None
        for step in steps:
            value = value if step.key is None else _by_key(value, step.key)
            value = _by_positions(value, step.positions) if step.positions else value
        if value is not None:
            found = value if isinstance(value, str) else _json_text(value)
            return found.encode(errors="replace").decode()  # half a surrogate pair becomes '?'
    return None


def _by_key(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return value.get(key)
    found = []
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict) and (member := item.get(key)) is not None:
            found += member if isinstance(member, list) else [member]
    return found or None


def _by_positions(value: Any, positions: Sequence[int | None]) -> Any:
    found = [value]
    for at in positions:
        arrays = (each for each in found if isinstance(each, list))
        found = [item for each in arrays for item in (each if at is None else each[at : at + 1])]
    return found[0] if len(found) == 1 else found or None


def _json_text(value: Any) -> str:
    match value:
        case dict():
            members = (f"{_json_text(key)}:{_json_text(item)}" for key, item in value.items())
            return "{" + ",".join(members) + "}"
        case list():
            return "[" + ",".join(map(_json_text, value)) + "]"
        case float() if math.isfinite(value):
            return double_text(value)
    return json.dumps(value, ensure_ascii=False)
