"""JSON text as Python values, and files whose records are not one to a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from warre.core.cancel_points import cancel_point
from warre.core.errors import StorageError
from warre.storage.formats.text.decoding import encoding_in_use
from warre.storage.formats.text.lines import MAX_LINE_SIZE


class Number(str):
    """A number as it was written, so that no digit is lost before its column's type is known."""

    __slots__ = ()


class Malformed:
    """Stands for text that is not JSON."""


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object. If a key repeats, the first value wins, as in Polars."""
    members = dict(pairs)
    return members if len(members) == len(pairs) else members | dict(reversed(pairs))


_DECODER = json.JSONDecoder(
    parse_float=Number,
    parse_int=Number,
    parse_constant=Number,
    object_pairs_hook=_members,
    strict=False,
)
_SKIMMER = json.JSONDecoder(parse_int=str, strict=False)  # for finding where a value ends
_BETWEEN = re.compile(r"[\s,\x1a\x1e\ufeff]*")
_LIST_OPENING = re.compile(r"\[\s*(?=[{\]])")
_TRAIL_OPENING = re.compile(r'\{\s*"Records"\s*:\s*\[')
_RECORD_START = re.compile(
    r'^[ \t,\0\x1e\ufeff]*(?:\{|\[\s*(?:[\[\]{"]|\Z|(?:[-+.\deE]+|true|false|null)\s*[,\]]))',
    re.MULTILINE,
)
_TOP_LINES = 20
_MOST_DEPTH = 200
_BRACKET = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|([\[\]{}])')
_NOT_STRUCTURE = bytes(set(range(256)).difference(b'[]{}"\n'))
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1, "": 0}


def records_on(line: str) -> Iterator[Any]:
    """Each object or list on a line. What is left when they stop being JSON is one `Malformed`."""
    place, may_be_deep = _skip(line, 0), _may_be_deep(line)
    while place < len(line):
        cancel_point()
        try:
            value, place = _decoded(line, place, may_be_deep)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict | list):
            yield Malformed()
            return
        is_batch = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        yield from value if is_batch else [value]
        place = _skip(line, place)


def _may_be_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= _MOST_DEPTH:
        return False
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    outline = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"").decode()
    depths = [0, *accumulate(map(_DEPTH_CHANGES.__getitem__, _BRACKET.findall(outline)))]
    return max(depths) - min(depths) > _MOST_DEPTH


def _decoded(
    text: str, place: int, may_be_deep: bool, decoder: json.JSONDecoder = _DECODER
) -> tuple[Any, int]:
    """A value and its end. Depth is checked first, or the decoder could overflow the C stack."""
    depth = 0
    for match in _BRACKET.finditer(text, place) if may_be_deep else ():
        depth += _DEPTH_CHANGES[match[1] or ""]
        if depth > _MOST_DEPTH:
            raise RecursionError
        if depth <= 0:
            break
    return decoder.raw_decode(text, place)


def json_text(value: Any) -> str:
    match value:
        case Number():
            return str(value)
        case dict():
            members = (f"{json_text(key)}:{json_text(item)}" for key, item in value.items())
            return f"{{{','.join(members)}}}"
        case list():
            return f"[{','.join(map(json_text, value))}]"
    return json.dumps(value, ensure_ascii=False)


def has_records(top: str) -> bool:
    """Whether any line starts as a record does, though it may be damaged or cut short."""
    return bool(_RECORD_START.search(top.replace("\r", "\n")))


def starts_with_object(top: str) -> bool:
    record = next(records_on(top.lstrip().partition("\n")[0]), None)
    return isinstance(record, dict) and bool(record)


def is_json_lines(head: bytes) -> bool:
    """Whether a file is JSON Lines, rather than one array or pretty-printed records."""
    text = head.decode(encoding_in_use(head, "utf-8"), "replace")
    text = text[_skip(text, 0) :]
    if _LIST_OPENING.match(text):
        return False
    try:
        return "\n" not in text[: _decoded(text, 0, True)[1]]
    except (ValueError, RecursionError):
        # The first record is damaged, or longer than the head.
        top = text.split("\n", _TOP_LINES)[:_TOP_LINES]
        is_spread = len(top) > 1 and top[0].startswith("{") and top[1].lstrip().startswith('"')
        return not is_spread or any(line.startswith('{"') for line in top[1:])


def record_lines(
    blocks: Iterable[bytes], path: str, encoding: str, is_trail: bool, record_end: str = ""
) -> Iterator[bytes]:
    """Rewrite JSON as JSON Lines, keeping each record on the line where it starts."""
    unwrapper = _Unwrapper(is_trail, record_end)
    text = ""
    for block in blocks:
        done, text = unwrapper.advance(text + block.decode(encoding, "surrogateescape"))
        if len(text) > MAX_LINE_SIZE:
            raise StorageError(
                f"cannot read {path} as JSON: a record is longer than the limit of "
                f"{MAX_LINE_SIZE >> 20} MB"
            )
        if done:
            yield done.encode(encoding, "surrogateescape")
    if rest := unwrapper.finish(text):
        yield rest.encode(encoding, "surrogateescape")


class _Unwrapper:
    """Puts each JSON record on one line, and strips any enclosing array.

    Line breaks inside a record are moved to its end, so later records keep their line numbers.
    """

    def __init__(self, is_trail: bool, record_end: str) -> None:
        self._record_end = record_end
        self._opening = _TRAIL_OPENING if is_trail else _LIST_OPENING
        self._closing = "]}" if is_trail else "]"
        self._awaited = ""
        self._line: list[str] = []
        self._may_be_deep = False

    def advance(self, text: str) -> tuple[str, str]:
        """The finished lines, and the text that waits for more."""
        done: list[str] = []
        place, self._may_be_deep = 0, _may_be_deep(text)
        while place < len(text):
            end, record = self._next(text, place)
            if end == place:
                break
            if record:
                self._line.append(text[place:end].replace("\n", " ").replace("\r", " "))
                self._line.append(self._record_end)
            if breaks := text.count("\n", place, end):
                done += [*self._line, "\n" * breaks]
                self._line = []
            place = end
        return "".join(done), text[place:]

    def finish(self, text: str) -> str:
        rest = "".join(self._line) + " ".join(text.splitlines())
        return f"{rest}\n" if rest.strip() else ""

    def _next(self, text: str, place: int) -> tuple[int, bool]:
        """The end of the next record or punctuation, and whether it is a record."""
        if (end := _skip(text, place)) > place:
            return end, False
        if text[place] == self._awaited[:1]:
            self._awaited = self._awaited[1:]
            return place + 1, False
        if not self._awaited and (opening := self._opening.match(text, place)):
            self._awaited = self._closing
            return opening.end(), False
        try:
            return _decoded(text, place, self._may_be_deep, _SKIMMER)[1], True
        except json.JSONDecodeError as error:
            if not text[error.pos :].strip():
                return place, False
        except RecursionError:
            pass
        # Damage reaches as far as the next brace that is indented as this record is.
        indent = text[text.rfind("\n", 0, place) + 1 : place]
        following = text.find(f"\n{indent if indent.isspace() else ''}{{", place)
        return (following if following >= 0 else len(text)), True


def _skip(text: str, place: int) -> int:
    match = _BETWEEN.match(text, place)
    return match.end() if match else place
