"""Analyses and rewrites of a regex's tree, for the compiler in `regex_program`.

A set of symbols is an integer with a bit for each byte, and one more for the end of the record.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, groupby
from operator import or_

from warre.core.scanning.kernels import codes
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
)

_END = 1 << codes.END_OF_RECORD
ANY_SYMBOL = ASCII | BEYOND_ASCII | _END
_EMPTY = _END << 1  # an extra symbol, like epsilon in a FIRST set: the part can match no text
_NARROW_SET = 52  # a class of at most this many bytes, such as the letters, is narrow
_LEAST_SHAPED_PARTS = 4


def first_symbols(nodes: Nodes, following: int) -> int:
    """The FIRST set of the nodes, or a superset of it, given the FIRST set of what follows."""
    for node in reversed(nodes):
        match node:
            case Characters(inside, unsure):
                following = inside | unsure
            case Literal(text):
                following = 1 << text[0]
            case Anchor("z"):
                following &= _END | _EMPTY
            case Choice(branches):
                following = reduce(or_, (first_symbols(branch, following) for branch in branches))
            case Repeat(body, least):
                own = first_symbols(body, following | _EMPTY)
                following = own & ~_EMPTY | (following if not least or own & _EMPTY else 0)
    return following


def as_characters(nodes: Nodes) -> Characters | None:
    match nodes:
        case (Characters() as characters,):
            return characters
        case (Literal(text),) if len(text) == 1:
            return Characters(1 << text[0])
    return None


def usual_and_rest(body: Nodes) -> tuple[Characters | None, Nodes]:
    """Split a loop's body into its first branch and the others, for unrolling.

    That branch must be one character, and no two branches may start alike. Otherwise the result is
    None and the whole body.
    """
    if characters := as_characters(body):
        return characters, body
    match body:
        case (Choice((first, *others)),) if characters := as_characters(first):
            firsts = [
                characters.inside | characters.unsure,
                *(first_symbols(each, 0) for each in others),
            ]
            if not any(one & other for one, other in combinations(firsts, 2)):
                return characters, (Choice(tuple(others)),)
    return None, body


def with_literals_joined(nodes: Nodes) -> Sequence[Node]:
    """Merge adjacent literals into words of up to 8 bytes, moving captures out from between them.

    A repeated class can then test the literal after it in the same instruction.
    """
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


def can_be_empty(nodes: Nodes) -> bool:
    return bool(first_symbols(nodes, _EMPTY) & _EMPTY)


def without_optional_end(nodes: Nodes) -> Nodes:
    """Drop optional parts that end the pattern and capture nothing, since they change no result."""
    while nodes and isinstance(last := nodes[-1], Repeat) and not (last.least or _saves(last)):
        nodes = nodes[:-1]
    if nodes and isinstance(last := nodes[-1], Choice):
        return (*nodes[:-1], Choice(tuple(map(without_optional_end, last.branches))))
    return nodes


def _saves(node: Node) -> bool:
    match node:
        case Choice(branches):
            return any(_saves(part) for branch in branches for part in branch)
        case Repeat(body):
            return any(map(_saves, body))
    return isinstance(node, Save)


def in_stretches(nodes: Sequence[Node]) -> list[tuple[Nodes, bool]]:
    """Split the nodes into stretches, each marked True if it is likely to match a fixed shape.

    Such a stretch has several narrow classes of bounded length, as a timestamp does.
    """
    stretches = []
    for is_narrow, group in groupby(nodes, _is_narrow):
        own = tuple(group)
        fixed = [at for at, node in enumerate(own) if is_narrow and _is_bounded(node)]
        counted = [at for at in fixed if not isinstance(own[at], Literal)]
        if len(counted) < _LEAST_SHAPED_PARTS:
            stretches.append((own, False))
            continue
        start, end = counted[0], counted[-1] + 1
        end += end in fixed
        stretches += [(own[:start], False), (own[start:end], True), (own[end:], False)]
    return stretches


def _is_narrow(node: Node) -> bool:
    match node:
        case Characters(inside):
            return inside.bit_count() <= _NARROW_SET
        case Choice(branches):
            return all(_is_narrow(part) for branch in branches for part in branch)
        case Repeat(body):
            return all(map(_is_narrow, body))
    return isinstance(node, Literal)


def _is_bounded(node: Node) -> bool:
    return not (isinstance(node, Repeat) and node.most == UNLIMITED)
