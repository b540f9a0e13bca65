"""A column of JSON texts as a tree of values, in which all rows take a step of a path at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.core.frames.nesting import lists_of
from warre.core.frames.text_bytes import end_to_end
from warre.core.scanning.blocks import Block, Ints, Longs
from warre.core.scanning.json_walk import JSON_ESCAPES
from warre.core.scanning.kernels import json_node_codes as codes
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import NO_ESCAPES, Escapes, Spans

Mask = NDArray[np.bool_]

_MOST_NODES = 1 << 20
_REPLACEMENT = "\ufffd"  # what half a surrogate pair is read as


class JsonTree:
    """`is_left` marks the rows that need an exact parser. Reading values may mark more."""

    def __init__(self, texts: pl.Series, style: int) -> None:
        data, edges = end_to_end(texts.fill_null("") + "\n")
        copy, roots = np.zeros(len(data), np.uint8), np.empty(len(texts), np.int32)
        nodes = np.empty((min(len(data) // 2 + 2, _MOST_NODES), codes.NODE_SIZE), np.int32)
        count = run_kernel(
            "json_nodes", data, edges, style, copy, np.empty_like(copy), nodes, roots
        )
        self.height, self.is_left = len(texts), roots == 0
        self.fields: Ints = nodes[:count].T
        self.block = Block(b"", copy, roots[:0], has_controls=False)
        self._roots = roots[roots > 0].astype(np.int64)

    @property
    def roots(self) -> JsonValues:
        return JsonValues(self, self._roots)


@dataclass(frozen=True)
class JsonValues:
    """Some values of a tree, in the order of the text. None of them holds another."""

    tree: JsonTree
    nodes: Longs

    @cached_property
    def rows(self) -> Ints:
        return self._field(codes.ROW)

    @cached_property
    def counts(self) -> Longs:
        """For each row, how many of the values are in it."""
        return np.bincount(self.rows, minlength=self.tree.height)

    @property
    def sizes(self) -> Ints:
        """The number of items or members of each."""
        return self._field(codes.COUNT)

    @property
    def ranks(self) -> Longs:
        """The place of each among the values of its row, from 0."""
        firsts: Longs = self.counts.cumsum() - self.counts
        return np.arange(len(self.nodes)) - firsts[self.rows]

    def are(self, *kinds: int) -> Mask:
        is_wanted = np.zeros(256, np.bool_)
        is_wanted[list(kinds)] = True
        return is_wanted[self._field(codes.KIND)]

    def where(self, mask: Mask) -> JsonValues:
        return JsonValues(self.tree, self.nodes[mask])

    def only(self, *kinds: int) -> JsonValues:
        return self.where(self.are(*kinds))

    def merged(self, others: JsonValues) -> JsonValues:
        nodes = np.concatenate([self.nodes, others.nodes])
        return JsonValues(self.tree, np.sort(nodes, kind="stable"))

    def children(self) -> JsonValues:
        is_parent = np.zeros(self.tree.fields.shape[1], np.bool_)
        is_parent[self.nodes] = True
        return JsonValues(self.tree, np.flatnonzero(is_parent[self.tree.fields[codes.PARENT]]))

    def unwrapped(self, among: Mask | bool = True) -> JsonValues:
        """With each array replaced by its items."""
        is_opened = self.are(codes.ARRAY) & among
        if not is_opened.any():
            return self
        return self.where(~is_opened).merged(self.where(is_opened).children())

    def member(self, key: str) -> JsonValues:
        members = self.only(codes.OBJECT).children()
        sizes = members._field(codes.KEY_END) - members._field(codes.KEY_START)
        members = members.where(sizes == len(key.encode()))
        return members.where((members.keys() == key).to_numpy())

    def item(self, place: int | Longs) -> JsonValues:
        """Of each array. The place may be one for each row, and counts from the end if negative."""
        items = self.only(codes.ARRAY).children()
        wanted = place if isinstance(place, int) else place[items.rows]
        places = items._field(codes.PLACE).astype(np.int64)
        from_end = places - self.tree.fields[codes.COUNT][items._field(codes.PARENT)]
        return items.where((places == wanted) | (from_end == wanted))

    def hold(self, inner: JsonValues) -> Mask:
        """Whether each is or holds one of `inner`, which were all found from these values."""
        does_hold = np.zeros(len(self.nodes), np.bool_)
        does_hold[self.nodes.searchsorted(inner.nodes, "right") - 1] = True
        return does_hold

    def keys(self) -> pl.Series:
        return self._cut(self._field(codes.KEY_START), self._field(codes.KEY_END))

    def json(self) -> pl.Series:
        self.leave(self._field(codes.IS_ODD) != 0)
        return self._cut(self._field(codes.START), self._field(codes.END))

    def texts(self) -> pl.Series:
        """A string's own text, NULL for null, and the JSON of anything else."""
        is_string, is_odd = self.are(codes.STRING), self._field(codes.IS_ODD) != 0
        starts, ends = self._field(codes.START) + is_string, self._field(codes.END) - is_string
        starts[self.are(codes.NULL)] = ends[self.are(codes.NULL)] = -1
        if not is_string.any():
            self.leave(is_odd)
            return self._cut(starts, ends)
        texts = self._cut(starts, ends, JSON_ESCAPES)
        if is_odd.any():
            is_lossy = texts.str.contains(_REPLACEMENT, literal=True).fill_null(False).to_numpy()
            self.leave(is_odd & (is_lossy | ~is_string))
        if (is_container := self.are(codes.OBJECT, codes.ARRAY)).any():
            return self._cut(starts, ends).zip_with(pl.Series(is_container), texts)
        return texts

    def by_row(self, answers: pl.Series | NDArray[np.generic]) -> pl.Series:
        """Given an answer for each value, that for each row, or NULL. No row may have several."""
        if len(self.nodes) == self.tree.height:
            return pl.Series(answers)
        places = pl.Series(self.counts.cumsum() - 1).set(pl.Series(self.counts == 0), None)
        return pl.Series(answers).gather(places)

    def by_parent(self, children: JsonValues, answers: pl.Series) -> pl.Series:
        """Given an answer for some of their children, that of each one's last, or NULL."""
        parents = self.nodes.searchsorted(children._field(codes.PARENT))
        places = np.full(len(self.nodes), -1)
        np.maximum.at(places, parents, np.arange(len(parents)))
        return answers.gather(pl.Series(places).set(pl.Series(places < 0), None))

    def lists(self, answers: pl.Series) -> pl.Series:
        """Given an answer for each value, a list of them for each row."""
        return lists_of(answers, pl.Series(self.counts))

    def json_arrays(self) -> pl.Series:
        """For each row, the JSON of an array of its values."""
        return "[" + self.lists(self.json()).list.join(",") + "]"

    def leave(self, among: Mask) -> None:
        """Leaves the rows of those values to the exact parser."""
        self.tree.is_left[self.rows[among]] = True

    def _field(self, field: int) -> Ints:
        values: Ints = self.tree.fields[field][self.nodes]
        return values

    def _cut(self, starts: Ints, ends: Ints, escapes: Escapes = NO_ESCAPES) -> pl.Series:
        return Spans(self.tree.block, starts, ends, escapes).texts()
