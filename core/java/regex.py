"""Java's regular expressions over columns of text.

A pattern runs on Polars' engine wherever that gives Java's answer. Otherwise it runs on the
backtracking `regex` module, once for each distinct text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import map_distinct, over_batches, over_values
from warre.core.java.regex_syntax import TERMINATORS, Translation, bad_pattern, translate

if TYPE_CHECKING:
    import regex

MATCHED = "matched"

_PLAIN = re.compile(r"([^][\\.$|(){^?*+]+)|\\([^0-9A-Za-z])")
_ASSERTION = re.compile(r"\\[AzbB]|(?<![\[\\])[$^]")
_REPLACEMENT_PART = re.compile(r"\\(.)|([^\\$]+)|\$\{(\w+)\}|\$([0-9]+)|.", re.DOTALL)


def group_field(number: int) -> str:
    """The name of a group in the struct that `JavaPattern.groups` gives."""
    return f"g{number}"


def split_plain_at_most(text: pl.Expr, delimiter: str, limit: int) -> pl.Expr:
    """At most `limit` pieces, of which the last has the rest of the text."""
    pieces = text.str.split(delimiter)
    rest = pieces.list.slice(limit - 1).list.join(delimiter)
    cut = pieces.list.head(limit - 1).list.concat(rest)
    return pl.when(pieces.list.len() > limit).then(cut).otherwise(pieces)


@dataclass(frozen=True)
class JavaPattern:
    """`flags` are Java's inline letters: `s` is DOTALL and `i` is CASE_INSENSITIVE.

    A `whole` pattern must match all of the text, as in `Matcher.matches`.
    Making one from a bad pattern raises SemanticError.
    """

    source: str
    flags: str = ""
    whole: bool = False

    def __post_init__(self) -> None:
        if _for_polars(self, ()) is None:
            _for_backtracking(self)

    @property
    def group_count(self) -> int:
        return _translation(self, ()).group_count

    @property
    def group_numbers(self) -> dict[str, int]:
        return _translation(self, ()).group_numbers

    @property
    def matches_empty(self) -> bool:
        return _translation(self, ()).matches_empty

    def polars_source(self, numbers: tuple[int, ...]) -> str | None:
        """A pattern for Polars with just these groups, if it gives Java's answer for any text."""
        translation = _for_polars(self, numbers)
        return None if translation is None or translation.looks_at_end else translation.source

    def contains(self, text: pl.Expr) -> pl.Expr:
        return self._run(
            text,
            _for_polars(self, ()),
            lambda text, source: text.str.contains(source),
            lambda value: _for_backtracking(self).search(value) is not None,
            pl.Boolean(),
        )

    def groups(self, text: pl.Expr, numbers: tuple[int, ...]) -> pl.Expr:
        """A struct of the first match: the groups in `numbers`, ascending, and MATCHED.

        MATCHED is NULL where nothing matched. Groups that are not asked for cost nothing.
        """
        numbers = tuple(sorted(set(numbers)))

        def by_polars(text: pl.Expr, source: str) -> pl.Expr:
            opening = f"(?P<{group_field(0)}>" if 0 in numbers else "(?:"
            return text.str.extract_groups(f"{opening}{source})(?P<{MATCHED}>)")

        def by_backtracking(value: str) -> dict[str, str | None]:
            found = _for_backtracking(self).search(value)
            groups = {group_field(number): found[number] if found else None for number in numbers}
            return {**groups, MATCHED: "" if found else None}

        fields = pl.Struct(dict.fromkeys([*map(group_field, numbers), MATCHED], pl.String()))
        return self._run(text, _for_polars(self, numbers), by_polars, by_backtracking, fields)

    def extract_all(self, text: pl.Expr, group: int, absent: str | None = "") -> pl.Expr:
        """A list with that group of each match, or `absent` where it took no part."""

        def by_backtracking(value: str) -> list[str | None]:
            return [absent if m[group] is None else m[group] for m in self.matches(value)]

        def by_polars(text: pl.Expr, source: str) -> pl.Expr:
            matches = text.str.extract_all(source)
            if group == 0:
                return matches
            return matches.list.eval(pl.element().str.extract(source, 1).fill_null(pl.lit(absent)))

        # A group is found by matching each match again, without the text around it.
        translation = self._for_repeated_search((group,) if group else ())
        if group and translation and _ASSERTION.search(translation.source):
            translation = None
        return self._run(text, translation, by_polars, by_backtracking, pl.List(pl.String()))

    def position(self, text: pl.Expr) -> pl.Expr:
        """Where the first match starts, in characters from 1, or 0 if there is none."""

        def by_polars(text: pl.Expr, source: str) -> pl.Expr:
            before = text.str.extract(rf"\A((?s:.*?))(?:{source})").str.len_chars().cast(pl.Int32)
            return pl.when(text.is_not_null()).then((before + 1).fill_null(0))

        def by_backtracking(value: str) -> int:
            found = _for_backtracking(self).search(value)
            return found.start() + 1 if found else 0

        return self._run(text, _for_polars(self, ()), by_polars, by_backtracking, pl.Int32())

    def replace_all(self, text: pl.Expr, replacement: str) -> pl.Expr:
        """In `replacement`, `$1` and `${name}` are groups, and a backslash escapes."""
        parts = list(self._replacement_parts(replacement))
        template = "".join(
            part.replace("$", "$$")
            if isinstance(part, str)
            else f"${{{group_field(part) if part else 0}}}"
            for part in parts
        )

        def by_backtracking(value: str) -> str:
            pieces, end = [], 0
            for found in self.matches(value):
                pieces.append(value[end : found.start()])
                pieces += [part if isinstance(part, str) else found[part] or "" for part in parts]
                end = found.end()
            return "".join(pieces) + value[end:]

        used = tuple(part for part in parts if isinstance(part, int))
        adds_text = any(part for part in parts if isinstance(part, str))
        matches_once = re.fullmatch(r"\^(?![?*{])[^|]*", self.source)
        return self._run(
            text,
            self._for_repeated_search(used)
            if adds_text and not matches_once
            else _for_polars(self, used),
            lambda text, source: text.str.replace_all(source, template),
            by_backtracking,
            pl.String(),
        )

    def split(self, text: pl.Expr) -> pl.Expr:
        """As `String.split(pattern, -1)`, which keeps empty pieces at the end."""
        if plain := self._plain_text():
            return text.str.split(plain)
        if not self.source:
            return text.str.split("").list.concat(pl.lit([""]))
        return self._run(
            text,
            self._for_repeated_search(()),
            lambda text, source: text.str.split(source, literal=False),
            self._split_value,
            pl.List(pl.String()),
        )

    def split_at_most(self, text: pl.Expr, limit: int) -> pl.Expr:
        """As `String.split(pattern, limit)`, for a limit above 0."""
        if plain := self._plain_text():
            return split_plain_at_most(text, plain, limit)
        return over_values(partial(self._split_value, limit=limit), [text], pl.List(pl.String()))

    def split_once(self, text: pl.Expr, names: tuple[str, str]) -> pl.Expr:
        """A struct of what comes before the first match and, if there is one, after it."""
        if plain := self._plain_text():
            return text.str.splitn(plain, 2).struct.rename_fields(names)

        def by_backtracking(value: str) -> dict[str, str | None]:
            found = next((found for found in self.matches(value) if found.end() > 0), None)
            pieces = (value[: found.start()], value[found.end() :]) if found else (value, None)
            return dict(zip(names, pieces, strict=True))

        return over_values(by_backtracking, [text], pl.Struct(dict.fromkeys(names, pl.String())))

    def _plain_text(self) -> str | None:
        found = None if self.flags else _PLAIN.fullmatch(self.source)
        return found[1] or found[2] if found else None

    def _split_value(self, value: str, limit: int = 0) -> list[str]:
        pieces: list[str] = []
        end = 0
        for found in self.matches(value):
            if len(pieces) + 1 == limit:
                break
            if found.end() > 0:
                pieces.append(value[end : found.start()])
                end = found.end()
        return [*pieces, value[end:]]

    def _for_repeated_search(self, keep: tuple[int, ...]) -> Translation | None:
        """The Polars form of the pattern for finding all matches, or None if one may be empty.

        Polars skips an empty match that touches the match before it, and Java does not.
        """
        translation = _for_polars(self, keep)
        return None if translation is None or translation.matches_empty else translation

    def matches(self, value: str, start: int = 0) -> Iterator[regex.Match[str]]:
        """Each match in one Python string."""
        compiled = _for_backtracking(self)
        while start <= len(value) and (found := compiled.search(value, start)):
            yield found
            start = found.end() + (found.start() == found.end())

    def _replacement_parts(self, replacement: str) -> Iterator[str | int]:
        """Literal texts and group numbers."""
        known = _translation(self, ())
        for found in _REPLACEMENT_PART.finditer(replacement):
            escaped, plain, name, digits = found.groups()
            if escaped or plain:
                yield escaped or plain
            elif name in known.group_numbers:
                yield known.group_numbers[name]
            elif digits and int(digits[0]) <= known.group_count:
                used = 1
                while used < len(digits) and int(digits[: used + 1]) <= known.group_count:
                    used += 1
                yield from (int(digits[:used]), digits[used:])
            else:
                raise SemanticError(
                    f"in the replacement {replacement!r}, {found[0]!r} names no group of "
                    f"{self.source!r}; put a backslash before a '$' or a backslash to insert one"
                )

    @staticmethod
    def _run(
        text: pl.Expr,
        translation: Translation | None,
        by_polars: Callable[[pl.Expr, str], pl.Expr],
        by_backtracking: Callable[[str], Any],
        result: pl.DataType,
    ) -> pl.Expr:
        if translation is None:
            return over_values(by_backtracking, [text], result)
        if not translation.looks_at_end:
            return by_polars(text, translation.source)

        def kernel(texts: pl.Series) -> pl.Series:
            quick = texts.to_frame().select(by_polars(pl.first(), translation.source)).to_series()
            terminated = texts.str.contains(rf"[{TERMINATORS}]\z").fill_null(False)
            if not terminated.any():
                return quick
            careful = map_distinct(by_backtracking, [texts.set(~terminated, None)], result)
            return careful.zip_with(terminated, quick)

        return over_batches(kernel, [text], result)


@lru_cache(maxsize=1024)
def _translation(pattern: JavaPattern, keep: tuple[int, ...]) -> Translation:
    return translate(pattern.source, pattern.flags, keep, for_polars=True)


@lru_cache(maxsize=1024)
def _for_polars(pattern: JavaPattern, keep: tuple[int, ...]) -> Translation | None:
    translation = _translation(pattern, keep)
    if translation.backtracks:
        return None
    if pattern.whole:
        # A final `$` can only match at the very end here.
        looks_at_end = r"\z" in translation.source.removesuffix(r"\z")
        source = rf"\A(?:{translation.source})\z"
        translation = replace(translation, source=source, looks_at_end=looks_at_end)
    try:
        pl.select(pl.lit("").str.contains(translation.source))
    except pl.exceptions.ComputeError:  # too large for Polars, or a property that it lacks
        return None
    return translation


@lru_cache(maxsize=1024)
def _for_backtracking(pattern: JavaPattern) -> regex.Pattern[str]:
    import regex

    source = translate(pattern.source, pattern.flags, None, for_polars=False).source
    if pattern.whole:
        source = rf"\A(?:{source})\Z"
    try:
        return regex.compile(f"(?V1-f){source}")
    except regex.error as error:
        raise bad_pattern(pattern.source, str(error).partition(" at position")[0]) from None
