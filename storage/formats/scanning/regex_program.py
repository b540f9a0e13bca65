"""Compiles the tree of a pattern to instructions for the kernel, from its end to its start.

So each part knows the bytes that can follow it, and keeps a way back only where it may need one.
A set of symbols is a number with a bit for each byte, and one more for the end of the record.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

import numpy as np

from warre.storage.formats.scanning.blocks import Bytes, Longs, as_word
from warre.storage.formats.scanning.kernels import codes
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

_END = 1 << codes.END_OF_RECORD
_ANY_SYMBOL = ASCII | BEYOND_ASCII | _END
_EMPTY = _END << 1  # stands for what follows, to find whether a part can match no text
_WITHIN_CHARACTERS = ((1 << 0x40) - 1) << 0x80  # the bytes that start none
_MOST_INSTRUCTIONS = 2000
_ANCHORS = {"A": codes.AT_START, "z": codes.AT_END, "b": codes.AT_BOUNDARY}


@dataclass(frozen=True)
class Program:
    instructions: Longs
    entrance: int
    sets: Bytes


class _Target(NamedTuple):
    """An instruction, and the symbols at which a match from it can start."""

    number: int
    first: int


@lru_cache(maxsize=256)
def compile_pattern(source: str, groups: tuple[str, ...]) -> Program | None:
    """It matches at the start of a record. None if the kernel cannot run it."""
    compiler = _Compiler()
    try:
        entrance = compiler.sequence(parse_pattern(source, groups), compiler.match)
    except (TooIntricate, RecursionError):
        return None
    sets = np.frombuffer(b"".join(compiler.sets), np.uint8)
    return Program(np.array(compiler.rows, np.int64), entrance.number, sets)


class _Compiler:
    def __init__(self) -> None:
        self.rows: list[list[int]] = []
        self.sets: dict[bytes, int] = {}
        self._emit(codes.FAIL, {})
        self.match = _Target(self._emit(codes.MATCH, {}), _ANY_SYMBOL)

    def sequence(self, nodes: Nodes, after: _Target) -> _Target:
        for node in reversed(_with_literals_joined(nodes)):
            after = _Target(self._node(node, after), _first((node,), after.first))
        return after

    def _emit(self, operation: int, fields: dict[int, int]) -> int:
        if len(self.rows) == _MOST_INSTRUCTIONS:
            raise TooIntricate
        fields = {codes.OPERATION: operation, **fields}
        self.rows.append([fields.get(place, 0) for place in range(codes.INSTRUCTION_SIZE)])
        return len(self.rows) - 1

    def _set(self, inside: int, unsure: int = 0) -> int:
        return self.sets.setdefault(_set_table(inside, unsure), len(self.sets) * codes.SET_SIZE)

    def _node(self, node: Node, after: _Target) -> int:
        following = {codes.NEXT: after.number}
        match node:
            case Literal(text):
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
                return reduce(lambda later, sooner: self._choose(sooner, later), targets).number
        return self._repeat(node, after)

    def _choose(self, sooner: _Target, later: _Target, number: int | None = None) -> _Target:
        if sooner.number == later.number:
            return sooner
        row = self.rows[number := number or self._emit(codes.CHOOSE, {})]
        row[codes.NEXT], row[codes.SET] = sooner.number, self._set(sooner.first)
        row[codes.OTHER], row[codes.OTHER_SET] = later.number, self._set(later.first)
        return _Target(number, sooner.first | later.first)

    def _repeat(self, node: Repeat, after: _Target) -> int:
        body, least, most = node.body, node.least, node.most
        characters = _as_characters(body)
        if characters and not node.is_lazy:
            return self._run(characters, least, most, after)
        if least > _MOST_INSTRUCTIONS or (most > 1 and _first(body, _EMPTY) & _EMPTY):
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
        """Takes the usual characters in runs: (?:A|B)* is A*(?:BA*)* if B cannot start as A."""
        usual, rest = _usual_and_rest(node.body)
        if node.is_lazy and usual:  # only those run at which the loop cannot end
            ending = Characters(usual.inside & after.first, usual.unsure)
            usual = replace(usual, inside=usual.inside & ~after.first)
            rest = (ending,) if rest == node.body else (Choice(((ending,), rest)),)
            if after.first & BEYOND_ASCII:  # which a run must take whole, or not at all
                doubtful = usual.unsure | usual.inside & BEYOND_ASCII
                usual = Characters(usual.inside & ASCII, doubtful)
        run = (Repeat((usual,)),) if usual else ()
        number = self._emit(codes.CHOOSE, {})
        once = self.sequence(rest + run, _Target(number, _first(rest, 0) | after.first))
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
        if (following := self.rows[after.number])[codes.OPERATION] == codes.LITERAL:
            fields |= {each: following[each] for each in (codes.NEXT, codes.TEXT, codes.TEXT_SIZE)}
        return self._emit(codes.RUN, fields | {codes.SET: self._set(inside, unsure)})


def _first(nodes: Nodes, following: int) -> int:
    """At least the symbols at which these can start, where the `following` ones come after."""
    for node in reversed(nodes):
        match node:
            case Characters(inside, unsure):
                following = inside | unsure
            case Literal(text):
                following = 1 << text[0]
            case Anchor("z"):
                following &= _END | _EMPTY
            case Choice(branches):
                following = reduce(or_, (_first(branch, following) for branch in branches))
            case Repeat(body, least):
                own = _first(body, following | _EMPTY)
                following = own & ~_EMPTY | (following if not least or own & _EMPTY else 0)
    return following


def _as_characters(nodes: Nodes) -> Characters | None:
    match nodes:
        case (Characters() as characters,):
            return characters
        case (Literal(text),) if len(text) == 1:
            return Characters(1 << text[0])
    return None


def _usual_and_rest(body: Nodes) -> tuple[Characters | None, Nodes]:
    """A loop's first branch, if it is one character that starts no other, and the others."""
    if characters := _as_characters(body):
        return characters, body
    match body:
        case (Choice((first, *others)),) if characters := _as_characters(first):
            firsts = [characters.inside | characters.unsure, *(_first(each, 0) for each in others)]
            if not any(one & other for one, other in combinations(firsts, 2)):
                return characters, (Choice(tuple(others)),)
    return None, body


def _with_literals_joined(nodes: Nodes) -> Sequence[Node]:
    """Literals move ahead of saves, and join into words, so that a run can check the next one."""
    joined: list[Node] = []
    saves: list[Save] = []
    for node in nodes:
        if isinstance(node, Save):
            saves.append(node)
        elif isinstance(node, Literal):
            saves = [replace(save, back=save.back + len(node.text)) for save in saves]
            last = joined[-1] if joined else None
            if isinstance(last, Literal) and len(last.text + node.text) <= codes.WORD_SIZE:
                joined[-1] = Literal(last.text + node.text)
            else:
                joined.append(node)
        else:
            joined += [*saves, node]
            saves = []
    return joined + saves


@lru_cache(maxsize=1024)
def _set_table(inside: int, unsure: int) -> bytes:
    """The verdicts, and a few ranges that hold every byte at which a run may stop."""
    verdicts = bytes(
        codes.UNSURE if unsure >> symbol & 1 else inside >> symbol & 1
        for symbol in range(codes.RANGES)
    )
    stops = [byte for byte in range(256) if verdicts[byte] != codes.INSIDE] or [0xFF]
    pairs = zip(stops, stops[1:] + stops[:1], strict=True)
    gaps = sorted(pairs, key=lambda pair: (pair[1] - pair[0] - 1) % 256, reverse=True)
    cuts = sorted(gaps[: codes.RANGE_COUNT])
    ranges = [
        (low, (high - low) % 256)
        for (_, low), (high, _) in zip(cuts, cuts[1:] + cuts[:1], strict=True)
    ]
    return verdicts + b"".join(map(bytes, (ranges * codes.RANGE_COUNT)[: codes.RANGE_COUNT]))
