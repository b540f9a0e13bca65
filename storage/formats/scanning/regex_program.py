"""Compiles a regex's tree to instructions for the `patterns` kernel.

It works from the end to the start, so each part knows which bytes can follow it, and pushes a
backtracking point only where one may be needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from warre.core.scanning.blocks import Bytes, Longs, as_word
from warre.core.scanning.kernels import codes
from warre.storage.formats.scanning.byte_sets import kinds_table, set_table
from warre.storage.formats.scanning.regex_analysis import (
    ANY_SYMBOL,
    as_characters,
    can_be_empty,
    first_symbols,
    in_stretches,
    usual_and_rest,
    with_literals_joined,
    without_optional_end,
)
from warre.storage.formats.scanning.regex_tree import (
    ASCII,
    BEYOND_ASCII,
    UNLIMITED,
    Anchor,
    Characters,
    Choice,
    Literal,
    Node,
    Nodes,
    Repeat,
    Save,
    TooIntricate,
    parse_pattern,
)

_WITHIN_CHARACTERS = ((1 << 0x40) - 1) << 0x80  # UTF-8's continuation bytes
_MOST_INSTRUCTIONS = 2000
_ANCHORS = {"A": codes.AT_START, "z": codes.AT_END, "b": codes.AT_BOUNDARY}


@dataclass(frozen=True)
class Program:
    instructions: Longs
    entrance: int
    sets: Bytes
    shape_count: int


class _Target(NamedTuple):
    """An instruction, and the symbols at which a match from it can start."""

    number: int
    first: int


@lru_cache(maxsize=256)
def compile_pattern(source: str, groups: tuple[str, ...]) -> Program | None:
    """A program that matches at the start of a record, or None if the kernel cannot run it."""
    compiler = _Compiler()
    try:
        nodes = without_optional_end(parse_pattern(source, groups))
        entrance = compiler.sequence(nodes, compiler.match)
    except (TooIntricate, RecursionError):
        return None
    sets = np.frombuffer(b"".join(compiler.sets), np.uint8)
    return Program(np.array(compiler.rows, np.int64), entrance.number, sets, compiler.shape_count)


class _Compiler:
    def __init__(self) -> None:
        self.rows: list[list[int]] = []
        self.sets: dict[bytes, int] = {}
        self.shape_count = 0
        self._exits: dict[int, int] = {}  # from a loop to the literal that surely ends it
        # Within a fixed-shape stretch, the byte sets that it tests.
        self._tested: list[int] | None = None
        self._emit(codes.FAIL, {})
        self.match = _Target(self._emit(codes.MATCH, {}), ANY_SYMBOL)

    def sequence(self, nodes: Nodes, after: _Target) -> _Target:
        for stretch, is_shaped in reversed(in_stretches(with_literals_joined(nodes))):
            can_learn = is_shaped and self._tested is None
            after = self._shaped(stretch, after) if can_learn else self._in_turn(stretch, after)
        return after

    def _in_turn(self, nodes: Nodes, after: _Target) -> _Target:
        for node in reversed(nodes):
            after = _Target(self._node(node, after), first_symbols((node,), after.first))
        return after

    def _shaped(self, nodes: Nodes, after: _Target) -> _Target:
        fields = {codes.NEXT: after.number, codes.SLOT: self.shape_count * codes.SHAPE_ROW_SIZE}
        self.shape_count += 1
        learning, self._tested = self._emit(codes.LEARN_SHAPE, fields), []
        stepwise = self._in_turn(nodes, after._replace(number=learning))
        self.rows[learning][codes.SET], self._tested = self._table(kinds_table(self._tested)), None
        skipping = self._emit(codes.SKIP_SHAPE, fields | {codes.OTHER: stepwise.number})
        return _Target(skipping, stepwise.first)

    def _emit(self, operation: int, fields: dict[int, int]) -> int:
        if len(self.rows) == _MOST_INSTRUCTIONS:
            raise TooIntricate
        fields = {codes.OPERATION: operation, **fields}
        self.rows.append([fields.get(place, 0) for place in range(codes.INSTRUCTION_SIZE)])
        return len(self.rows) - 1

    def _set(self, inside: int, unsure: int = 0) -> int:
        self._note_tests(inside, unsure)
        return self._table(set_table(inside, unsure))

    def _table(self, table: bytes) -> int:
        return self.sets.setdefault(table, sum(map(len, self.sets)))

    def _note_tests(self, *sets: int) -> None:
        if self._tested is not None:
            self._tested += sets

    def _node(self, node: Node, after: _Target) -> int:
        following = {codes.NEXT: after.number}
        match node:
            case Literal(text):
                self._note_tests(*(1 << byte for byte in text))
                fields = {codes.TEXT: as_word(text), codes.TEXT_SIZE: len(text)}
                return self._emit(codes.LITERAL, following | fields)
            case Save(slot, back):
                return self._emit(codes.SAVE, following | {codes.SLOT: slot, codes.TEXT_SIZE: back})
            case Anchor(letter):
                return self._emit(_ANCHORS[letter], following)
            case Characters():
                return self._run(node, 1, 1, after)
            case Choice(branches):
                targets = [self.sequence(branch, after) for branch in reversed(branches)]
                return self._choose_among(targets[::-1]).number
        return self._repeat(node, after)

    def _choose_among(self, targets: Sequence[_Target]) -> _Target:
        if not (half := len(targets) // 2):
            return targets[0]
        return self._choose(self._choose_among(targets[:half]), self._choose_among(targets[half:]))

    def _choose(self, sooner: _Target, later: _Target, number: int | None = None) -> _Target:
        if sooner.number == later.number:
            return sooner
        row = self.rows[number := number or self._emit(codes.CHOOSE, {})]
        row[codes.NEXT], row[codes.SET] = sooner.number, self._set(sooner.first)
        row[codes.OTHER], row[codes.OTHER_SET] = later.number, self._set(later.first)
        return _Target(number, sooner.first | later.first)

    def _repeat(self, node: Repeat, after: _Target) -> int:
        body, least, most = node.body, node.least, node.most
        characters = as_characters(body)
        if characters and not node.is_lazy:
            return self._run(characters, least, most, after)
        if least > _MOST_INSTRUCTIONS or (most > 1 and can_be_empty(body)):
            raise TooIntricate
        if most == UNLIMITED:
            rest = self._loop(node, after)
        else:
            rest = after
            for _ in range(most - least):
                once = self.sequence(body, rest)
                rest = self._choose(after, once) if node.is_lazy else self._choose(once, after)
        return self.sequence(body * least, rest).number

    def _loop(self, node: Repeat, after: _Target) -> _Target:
        """Compile a loop, unrolled if it can be: (?:A|B)* is A*(?:BA*)* if B cannot start as A."""
        usual, rest = usual_and_rest(node.body)
        if node.is_lazy and usual:  # run only over characters that cannot end the loop
            ending = Characters(usual.inside & after.first, usual.unsure)
            usual = replace(usual, inside=usual.inside & ~after.first)
            rest = (ending,) if rest == node.body else (Choice(((ending,), rest)),)
            if after.first & BEYOND_ASCII:  # a run must not split a character of several bytes
                doubtful = usual.unsure | usual.inside & BEYOND_ASCII
                usual = Characters(usual.inside & ASCII, doubtful)
        run = (Repeat((usual,)),) if usual else ()
        number = self._emit(codes.CHOOSE, {})
        is_literal = self.rows[after.number][codes.OPERATION] == codes.LITERAL
        if is_literal and not first_symbols(rest, 0) & after.first:
            self._exits[number] = after.number
        once = self.sequence(rest + run, _Target(number, first_symbols(rest, 0) | after.first))
        pair = (after, once) if node.is_lazy else (once, after)
        return self.sequence(run, self._choose(*pair, number))

    def _run(self, characters: Characters, least: int, most: int, after: _Target) -> int:
        inside, unsure = characters.inside, characters.unsure
        if least > 1 or most != UNLIMITED:  # the kernel counts bytes, not characters
            inside, unsure = inside & ASCII, unsure | inside & BEYOND_ASCII
        fields = {codes.NEXT: after.number, codes.LEAST: least, codes.MOST: min(most, UNLIMITED)}
        if least < most and inside & after.first and after != self.match:
            resumes = self._set(after.first & ~_WITHIN_CHARACTERS)
            shorter = {codes.NEXT: after.number, codes.SET: resumes}
            fields[codes.OTHER] = self._emit(codes.GIVE_BACK, shorter)
        operation = codes.RUN
        if literal := self._likely_literal(after.number):
            fields |= {each: literal[each] for each in (codes.NEXT, codes.TEXT, codes.TEXT_SIZE)}
            fields[codes.MISS] = codes.FAIL if literal is self.rows[after.number] else after.number
            if most == UNLIMITED and not (inside | unsure) & after.first:
                operation = codes.RUN_TO_TEXT
        return self._emit(operation, fields | {codes.SET: self._set(inside, unsure)})

    def _likely_literal(self, number: int) -> list[int] | None:
        """The LITERAL that comes next: this instruction, or the exit of the loop that it is."""
        row = self.rows[number]
        if row[codes.OPERATION] == codes.LITERAL:
            return row
        literal = self._exits.get(number)
        return None if literal is None else self.rows[literal]
