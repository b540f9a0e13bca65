"""What a log's records look like: the patterns that they match, and the typed fields in them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.java.regex import MATCHED
from warre.core.names import UniqueNames
from warre.core.types.data_types import STRING, DataType
from warre.storage.formats.schema.zones import Zones

ANYTHING = r"(?s:.*)"
QUOTED = r'(?:[^"\\]|\\.)*'
END = r"[ \t]*\z"
MORE_FIELDS = r"(?:[ \t]|\z)"
ISO_8601 = "ISO 8601"
EXTRA = "extra"
READ_ONLY = "a LOG table can only be read; insert into a Parquet or delimited table"

_WORD = r'(?:[^ "\\]|\\.)*'
_NOISE = r"\x1b\[[0-9;]*[mK]|\x00+"
_GROUP = re.compile(r"\(\?P<(\w+)>")
_ESCAPES = {'\\"': '"', "\\\\": "\\"}
_ESCAPE = re.compile(r'\\["\\]|(?:\\x[0-9A-Fa-f]{2})+')


@dataclass(frozen=True)
class Field:
    """One field of a log, taken from the regex group named `group`.

    - `cut` extracts the field's text, if the group holds several fields.
    - `read` converts that text, where the default `Zones.parse` will not do.
    - `read_time` replaces `read` for an instant. `time_format` is its usual format, if that is
      enough for a kernel to parse it.
    - `key` is, in logfmt, the key that `cut` looks for.
    """

    name: str
    group: str
    type: DataType = STRING
    read: Callable[[pl.Expr], pl.Expr] | None = None
    cut: Callable[[pl.Expr], pl.Expr] | None = None
    read_time: Callable[[pl.Expr, Zones], pl.Expr] | None = None
    time_format: str | None = None
    key: str | None = None
    latest: datetime | None = None  # that a time can be, if it may lack its year as in syslog

    def text(self) -> pl.Expr:
        return self.cut(pl.col(self.group)) if self.cut else pl.col(self.group)

    def value(self, zones: Zones) -> pl.Expr:
        if self.read_time:
            return self.read_time(self.text(), zones)
        return self.read(self.text()) if self.read else zones.parse(self.text(), self.type)


@dataclass(frozen=True)
class Layout:
    """How to parse a log: with the first of the Polars regexes `patterns` that matches a record.

    - `signature` is a regex that tells this layout from others.
    - With a `record_start`, a line that does not match it belongs to the record above.
    - A line that matches `comment`, and no pattern, is skipped.
    - `needs_year` means that times have no year, so the layout is rebuilt for each file.
    """

    patterns: tuple[str, ...]
    fields: tuple[Field, ...]
    signature: str
    record_start: str | None = None
    comment: str = END
    needs_year: bool = False

    def match(self, records: pl.Series, groups: Collection[str]) -> pl.DataFrame:
        """The texts of these groups, and MATCHED, which is NULL where no pattern matched."""
        found = _extract(records, self.patterns[0], groups)
        is_noisy = found[MATCHED].has_nulls() and records.str.contains(_NOISE).any()
        for pattern in self.patterns[0 if is_noisy else 1 :]:
            missed = found[MATCHED].is_null()
            if not missed.any():
                break
            retried = _extract(without_noise(records.set(~missed, None)), pattern, groups)
            found = pl.DataFrame([retried[old.name].zip_with(missed, old) for old in found])
        return found


def without_noise(lines: pl.Series) -> pl.Series:
    """Drops a terminal's colours, and the NULs that a log truncated in place begins with."""
    return lines.str.replace_all(_NOISE, "") if lines.str.contains(_NOISE).any() else lines


def starts_with(records: pl.Series, pattern: str) -> pl.Series:
    return records.str.contains(rf"\A(?:{capturing(pattern, ())})")


def group(name: str, pattern: str) -> str:
    return f"(?P<{name}>{pattern})"


def literal(text: str) -> str:
    return pl.escape_regex(text)


def column_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or "field"


def with_distinct_names(fields: Iterable[Field]) -> tuple[Field, ...]:
    """A name that comes again gets a number."""
    names = UniqueNames()
    return tuple(replace(field, name=names.add(field.name)) for field in fields)


def present(text: pl.Expr) -> pl.Expr:
    """Logs write `-` for a value that is absent."""
    return pl.when(text != "-").then(text)


def unescaped(text: pl.Expr) -> pl.Expr:
    """The text of a quoted field, with the server's escapes decoded."""

    def kernel(texts: pl.Series) -> pl.Series:
        if not texts.str.contains("\\", literal=True).any():
            return texts
        with_bytes = texts.filter(texts.str.contains("\\x", literal=True)).unique()
        restored = [_ESCAPE.sub(_meant, text) for text in with_bytes]
        plain = texts.str.replace_many(_ESCAPES)
        return texts.replace_strict(with_bytes, restored, default=plain) if restored else plain

    return over_batches(kernel, [present(text)], pl.String())


def _meant(escape: re.Match[str]) -> str:
    """Decode an escape. Bytes that are not printable text stay escaped."""
    if escape[0] in _ESCAPES:
        return _ESCAPES[escape[0]]
    data = bytes.fromhex(escape[0].replace("\\x", ""))
    text, start = "", 0
    for character in data.decode(errors="surrogateescape"):
        end = start + len(r"\xHH") * len(character.encode(errors="surrogateescape"))
        text += character if character.isprintable() else escape[0][start:end]
        start = end
    return text


def unquoted(text: pl.Expr) -> pl.Expr:
    """A W3C value without its quotes, if it has any. Inside them, a quote is doubled."""
    inner = text.str.extract(r'\A"(.*)"\z').str.replace_all('""', '"', literal=True)
    return present(pl.coalesce(inner, text))


def message_field(source: str) -> Field:
    return Field("message", source, read=without_empty_lines)


def without_empty_lines(message: pl.Expr) -> pl.Expr:
    return message.str.strip_chars_end("\n")


def typed(name: str, source: str, data_type: DataType = STRING) -> Field:
    return Field(name, source, data_type, present if data_type == STRING else None)


def request_line(name: str, bare: str | None) -> tuple[tuple[str, str], Sequence[Field]]:
    """The strict and lenient patterns for a request such as `GET / HTTP/1.1`, and its fields.

    If the request is not in quotes, `bare` is the pattern for a malformed one.
    """
    method, url, protocol = (f"{name}_{part}" for part in ("method", "url", "protocol"))
    verb, version = group(method, "[A-Z][A-Z_-]*"), group(protocol, "HTTP/[0-9.]+")
    usual = f"{verb} {group(url, _WORD)} {version}"
    odd = f"{verb} {group(url, QUOTED + '?')}(?: {version}| -)? *|{QUOTED}"
    if bare is not None:
        odd = f"{usual}|{bare}"
    return (group(name, usual), group(name, odd)), (
        Field("method", method),
        Field("url", url, read=unescaped),
        Field("protocol", protocol),
        Field("request", name, read=unescaped),
    )


def capturing(pattern: str, groups: Collection[str]) -> str:
    return _GROUP.sub(lambda found: found[0] if found[1] in groups else "(?:", pattern)


def _extract(records: pl.Series, pattern: str, groups: Collection[str]) -> pl.DataFrame:
    """Match the pattern and extract the groups, in a lazy query so that it uses every core."""
    source, record = rf"\A(?:{capturing(pattern, groups)})", pl.first()
    if groups:
        found = record.str.extract_groups(f"{source}(?P<{MATCHED}>)").struct.unnest()
    else:
        found = pl.when(record.str.contains(source)).then(pl.lit("")).alias(MATCHED)
    absent = dict.fromkeys({*groups} - {*_GROUP.findall(source)}, pl.lit(None, pl.String))
    rows = records.to_frame().lazy().select(found).with_columns(**absent)
    return rows.select(*groups, MATCHED).collect()
