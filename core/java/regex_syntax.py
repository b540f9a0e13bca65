"""Rewrites a java.util.regex pattern in syntax that Polars and the `regex` module share.

Whatever the engines read differently from Java is spelled out: `\\d` becomes `[0-9]`, a letter
under `(?i)` becomes both its ASCII cases, and `.` lists Java's line terminators.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from warre.core.errors import SemanticError

TERMINATORS = r"\n\r\x85\u2028\u2029"

_MOST_NESTING = 100
_ANYTHING = r"(?s:.)"
_SPACE = r"\t-\r\x20"
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_SHORTHANDS = {
    "d": "0-9",
    "w": "0-9A-Za-z_",
    "s": _SPACE,
    "h": r"\t\x20\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "v": r"\n-\r\x85\u2028\u2029",
}
# Each POSIX class as it is by default, and under (?U).
_POSIX = {
    "Lower": ("a-z", r"\p{Lowercase}"),
    "Upper": ("A-Z", r"\p{Uppercase}"),
    "ASCII": (r"\x00-\x7f", r"\x00-\x7f"),
    "Alpha": ("A-Za-z", r"\p{Alphabetic}"),
    "Digit": ("0-9", r"\p{Nd}"),
    "Alnum": ("0-9A-Za-z", r"\p{Alphabetic}\p{Nd}"),
    "Punct": (r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e", r"\p{P}"),
    "Graph": (r"\x21-\x7e", r"[^\s\p{Cc}\p{Cn}]"),
    "Print": (r"\x20-\x7e", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    "Blank": (r"\t\x20", r"\t\p{Zs}"),
    "Cntrl": (r"\x00-\x1f\x7f", r"\p{Cc}"),
    "XDigit": ("0-9A-Fa-f", r"\p{Nd}\p{Hex_Digit}"),
    "Space": (_SPACE, r"\s"),
}
_JAVA_PROPERTIES = {
    "javaLowerCase": r"\p{Lowercase}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaLetter": r"\p{L}",
    "javaDigit": r"\p{Nd}",
    "javaLetterOrDigit": r"\p{L}\p{Nd}",
    "javaSpaceChar": r"\p{Z}",
    "javaISOControl": r"\p{Cc}",
    "javaWhitespace": r"\t-\r\x1c-\x1f[\p{Z}&&[^\xa0\u2007\u202f]]",
}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)


@dataclass(frozen=True)
class Translation:
    """A translated pattern. In `source`, Java's group 1 is named `g1`, and so on.

    Polars can run it unless it `backtracks`. If it `looks_at_end`, it is right only for text that
    does not end with a line terminator.
    """

    source: str
    group_count: int
    group_numbers: dict[str, int]
    matches_empty: bool
    backtracks: bool
    looks_at_end: bool


@dataclass(frozen=True)
class _Piece:
    source: str
    matches_empty: bool = False


def translate(
    pattern: str, flags: str, keep: Collection[int] | None, *, for_polars: bool
) -> Translation:
    """`flags` are Java's inline letters. Only the groups in `keep` capture, or all if None."""
    return _Translator(pattern, flags, keep, for_polars).run()


def bad_pattern(pattern: str, reason: str) -> SemanticError:
    return SemanticError(f"the regular expression {pattern!r} is not valid: {reason}")


def _escaped(character: str) -> str:
    code = ord(character)
    if character.isascii() and character.isalnum():
        return character
    return f"\\x{code:02x}" if code < 0x80 else f"\\U{code:08x}"


def _unquoted(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    return "".join(f"\\x{{{ord(character):x}}}" for character in found[1])


class _Translator:
    def __init__(
        self, pattern: str, flags: str, keep: Collection[int] | None, for_polars: bool
    ) -> None:
        self.pattern = pattern
        self.text = _QUOTED.sub(_unquoted, pattern)
        self.at = 0
        self.depth = 0
        self.flags = set(flags)
        self.keep = keep
        self.for_polars = for_polars
        self.group_count = 0
        self.group_numbers: dict[str, int] = {}
        self.backtracks = False
        self.looks_at_end = False

    def run(self) -> Translation:
        whole = self.alternatives()
        if self.at < len(self.text):
            raise self.error("a ')' closes no group")
        return Translation(
            whole.source,
            self.group_count,
            self.group_numbers,
            whole.matches_empty,
            self.backtracks,
            self.looks_at_end,
        )

    def error(self, reason: str) -> SemanticError:
        return bad_pattern(self.pattern, reason)

    def take(self, expected: str) -> re.Match[str] | None:
        found = re.compile(expected, re.DOTALL).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def peek(self) -> str:
        if "x" in self.flags:
            self.take(r"(?:[ \t-\r]|#[^\n\r]*)+")
        return self.text[self.at : self.at + 1]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MOST_NESTING:
            raise self.error(f"it nests more than {_MOST_NESTING} deep")

    def alternatives(self) -> _Piece:
        choices = [self.sequence()]
        while self.take(r"\|"):
            choices.append(self.sequence())
        return _Piece("|".join(c.source for c in choices), any(c.matches_empty for c in choices))

    def sequence(self) -> _Piece:
        pieces = []
        while self.peek() not in ("", "|", ")"):
            pieces.append(self.repeated(self.atom()))
        return _Piece("".join(p.source for p in pieces), all(p.matches_empty for p in pieces))

    def repeated(self, piece: _Piece) -> _Piece:
        following = self.peek()
        found = self.take(r"([?*+]|\{(\d+)(?:,(\d*))?\})([?+]?)")
        if not found:
            if following == "{":
                raise self.error("a '{' starts no count such as {2,5}; escape it to match one")
            return piece
        count, least, most, manner = found.groups()
        if most and int(most) < int(least):
            raise self.error(f"the count {count} runs backwards")
        # Engines disagree on what a loop captures once it has matched nothing.
        self.backtracks |= manner == "+" or (piece.matches_empty and count != "?")
        optional = count in "?*" or (least is not None and int(least) == 0)
        return _Piece(f"(?:{piece.source}){found[0]}", piece.matches_empty or optional)

    def atom(self) -> _Piece:
        character = self.text[self.at]
        self.at += 1
        match character:
            case "(":
                return self.group()
            case "[":
                return _Piece(self.folded(self.character_class()))
            case ".":
                return _Piece(_ANYTHING if "s" in self.flags else f"[^{self.terminators()}]")
            case "^":
                return _Piece(self.line_start() if "m" in self.flags else r"\A", True)
            case "$":
                return _Piece(self.line_end(anywhere="m" in self.flags), True)
            case "\\":
                return self.escape()
            case "?" | "*" | "+" | "{":
                raise self.error(f"the {character!r} has nothing to repeat; escape it to match one")
        return self.literal(character)

    def terminators(self) -> str:
        return r"\n" if "d" in self.flags else TERMINATORS

    def outside_crlf(self) -> str:
        return "" if "d" in self.flags else r"(?!(?<=\r)\n)"

    def line_start(self) -> str:
        self.backtracks = True
        return rf"(?<![^{self.terminators()}]){self.outside_crlf()}(?!\Z)"

    def line_end(self, *, anywhere: bool) -> str:
        if anywhere:
            self.backtracks = True
            return f"(?![^{self.terminators()}]){self.outside_crlf()}"
        if self.for_polars:
            self.looks_at_end = True
            return r"\z"
        last = r"\n" if "d" in self.flags else rf"\r\n|[{TERMINATORS}]"
        return rf"(?=(?:{last})?\Z){self.outside_crlf()}"

    def group(self) -> _Piece:
        outer_flags = set(self.flags)
        looks_around = False
        if found := self.take(r"\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])"):
            self.flags = (self.flags | set(found[1])) - set(found[2] or "")
            if found[3] == ")":
                return _Piece("", True)
            opening = "(?:"
        elif found := self.take(r"\?(<?[=!]|>)"):
            self.backtracks = True
            opening, looks_around = f"({found[0]}", found[1] != ">"
        else:
            opening = self.capture()
        self.descend()
        inner = self.alternatives()
        if not self.take(r"\)"):
            raise self.error("a '(' is never closed")
        self.depth -= 1
        self.flags = outer_flags
        return _Piece(f"{opening}{inner.source})", inner.matches_empty or looks_around)

    def capture(self) -> str:
        self.group_count += 1
        number = self.group_count
        if named := self.take(r"\?<([A-Za-z][A-Za-z0-9]*)>"):
            if self.group_numbers.setdefault(named[1], number) != number:
                raise self.error(f"two groups are named {named[1]}")
        elif self.peek() == "?":
            raise self.error("Java knows no such kind of group; a named one is (?<name>...)")
        return f"(?P<g{number}>" if self.keep is None or number in self.keep else "(?:"

    def escape(self) -> _Piece:
        if found := self.take(r"[1-9]|k<(\w+)>"):
            return self.back_reference(found)
        if self.take("[AbB]"):
            return _Piece(self.text[self.at - 2 : self.at], True)
        if self.take("z"):
            return _Piece(r"\z" if self.for_polars else r"\Z", True)
        if self.take("Z"):
            return _Piece(self.line_end(anywhere=False), True)
        if self.take("G"):
            self.backtracks = True
            return _Piece(r"\G", True)
        if self.take("R"):
            self.backtracks = True
            return _Piece(rf"(?>\r\n|[{_SHORTHANDS['v']}])")
        if named := self.named_class():
            return _Piece(named)
        return self.literal(self.escaped_character())

    def back_reference(self, found: re.Match[str]) -> _Piece:
        self.backtracks = True
        if found[1]:
            if found[1] not in self.group_numbers:
                raise self.error(f"no earlier group is named {found[1]}")
            number = self.group_numbers[found[1]]
        else:
            number = int(found[0])
            while self.peek().isdecimal() and number * 10 + int(self.peek()) <= self.group_count:
                number = number * 10 + int(self.peek())
                self.at += 1
        if number > self.group_count:
            return _Piece("(?!)")
        return _Piece(f"(?{'i' if 'i' in self.flags else ''}:(?P=g{number}))", True)

    def named_class(self) -> str | None:
        """After a backslash: a class such as `\\d` or `\\p{Alpha}`, in brackets."""
        if found := self.take("[dDwWsShHvV]"):
            letter = found[0].lower()
            unicode = "U" in self.flags and letter in "dws"
            members = f"\\{letter}" if unicode else _SHORTHANDS[letter]
        elif found := self.take(r"[pP](?:\{([\w= -]+)\}|([A-Z]))"):
            members = self.property(found[1] or found[2])
        else:
            return None
        return f"[^{members}]" if found[0][0].isupper() else f"[{members}]"

    def property(self, name: str) -> str:
        if name in _POSIX:
            return _POSIX[name]["U" in self.flags]
        if name in _JAVA_PROPERTIES:
            return _JAVA_PROPERTIES[name]
        self.backtracks |= name.startswith("In")  # Polars knows no Unicode blocks
        return f"\\p{{{name.removeprefix('Is')}}}"

    def escaped_character(self) -> str:
        if found := self.take(r"0([0-3][0-7]{2}|[0-7]{1,2})"):
            return chr(int(found[1], 8))
        if found := self.take(r"(?i:u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2}))"):
            return bytes.fromhex(found[1] + found[2]).decode("utf-16-be")
        hexadecimal = "[0-9A-Fa-f]"
        if found := self.take(rf"x{hexadecimal}{{2}}|u{hexadecimal}{{4}}|x\{{{hexadecimal}+\}}"):
            code = int(found[0].strip("xu{}"), 16)
            if code > 0x10FFFF:
                raise self.error(f"\\{found[0]} is no character")
            return chr(code)
        if found := self.take("c(.)"):
            return chr(ord(found[1]) ^ 64)
        if found := self.take("[tnrfae]|[^0-9A-Za-z]"):
            return _CONTROLS.get(found[0], found[0])
        raise self.error(f"Java knows no escape \\{self.text[self.at : self.at + 1]}")

    def literal(self, character: str) -> _Piece:
        if "i" in self.flags and character.swapcase() != character:
            return _Piece(self.folded(f"[{self.span(character, character)}]"))
        return _Piece(_escaped(character))

    def folded(self, source: str) -> str:
        return f"(?i:{source})" if "i" in self.flags and self.flags & {"u", "U"} else source

    def span(self, first: str, last: str) -> str:
        members = _escaped(first) if first == last else f"{_escaped(first)}-{_escaped(last)}"
        if "i" in self.flags:
            for low, high in ("az", "AZ"):
                if max(first, low) <= min(last, high):
                    members += f"{max(first, low)}-{min(last, high)}".swapcase()
        return members

    def character_class(self) -> str:
        self.descend()
        negation = "^" if self.take(r"\^") else ""
        operands = [self.class_member()]  # which may be a ']'
        while self.peek() != "]":
            if self.take("&&"):
                operands.append("")
            else:
                operands[-1] += self.class_member()
        self.at += 1
        self.depth -= 1
        if len(operands) == 1:
            return f"[{negation}{operands[0]}]"
        return f"[{negation}{'&&'.join(f'[{operand}]' for operand in operands if operand)}]"

    def class_member(self) -> str:
        if self.take(r"\["):
            return self.character_class()
        if self.take(r"\\(?=[dDwWsShHvVpP])"):
            return self.named_class() or self.escaped_character()
        first = last = self.class_character()
        if self.take(r"-(?![\[\]])"):
            last = self.class_character()
        if last < first:
            raise self.error(f"the range {first}-{last} runs backwards")
        return self.span(first, last)

    def class_character(self) -> str:
        character = self.peek()
        if not character:
            raise self.error("a '[' is never closed")
        self.at += 1
        return self.escaped_character() if character == "\\" else character
