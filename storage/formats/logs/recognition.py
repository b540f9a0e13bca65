"""Tells the format of a log from the first lines of its files."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import Field
from warre.storage.formats.base import Inferred
from warre.storage.formats.logs import aws, formats, w3c
from warre.storage.formats.logs.layout import Layout, starts_with, without_noise
from warre.storage.formats.logs.logfmt import logfmt_columns
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.text.decoding import (
    contents,
    declared_encoding,
    encoding_in_use,
    refuse_binary,
)
from warre.storage.fs.files import DataFile

_SAMPLE_SIZE = 256 << 10
_SHOWN_CHARACTERS = 200
# A format that says more comes before those that would match its lines too.
_CANDIDATES = (
    *("alb", "s3", "cloudfront", "vhost_combined", "common"),
    *("syslog", "logfmt"),
    "[%d{EEE MMM dd HH:mm:ss.SSSSSS yyyy}] [%X{module}:%p] [pid %X{process}] %m%n",  # Apache
    "%d [%pid] %p:  %m%n",  # PostgreSQL
    *formats.FAMILIES["python"],
    *formats.FAMILIES["log4j"],
)
_VAGUE = (
    *("%d %p %c: %m%n", "%d %p - %m%n", "%d - %p - %m%n"),
    *("%d [%p] %m%n", "[%d] %p %m%n", "%d %p %m%n"),
    "%(asctime)s %(name)-12s %(levelname)s %(message)s",
    *("%d %m%n", "[%d] %m%n"),
)


def infer_log(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
    size = max(_SAMPLE_SIZE // max(len(files), 1), _SAMPLE_SIZE // 8)
    samples = {file.path: _first_lines(file, properties, size) for file in files}
    lines = pl.Series(
        [line for own in samples.values() for line in own if line.strip()], dtype=pl.String
    )
    lines = without_noise(lines)
    named, found = formats.named_format(properties), {}
    if len(lines) and (not named or named in formats.FAMILIES):
        recognized = _recognize(lines, named, properties)
        if recognized is None:
            raise _unrecognized(samples, named)
        found = {formats.RECOGNIZED: recognized}
    format = formats.format_in_use({**properties, **found})
    layout = formats.layout_of(format, properties)
    records = lines.filter(~starts_with(lines, layout.comment))
    # CloudFront's headers may list other fields than the usual ones.
    if (
        len(records)
        and not formats.w3c_fields(format)
        and not layout.match(records, ()).to_series().count()
    ):
        raise _misfit(samples, format, _recognize(lines, "", {}))
    if format == "logfmt":
        return Inferred([Field(*column) for column in logfmt_columns(lines)], found)
    return Inferred([Field(field.name, field.type) for field in layout.fields], found)


def _first_lines(file: DataFile, properties: Mapping[str, str], size: int) -> list[str]:
    declared = declared_encoding(properties.get("serialization.encoding", "utf-8"))
    with open_listed(file, may_grow=True) as stream:
        head = contents(stream, file)(size)
    refuse_binary(file, head[:HEAD_SIZE])
    text = head.decode(encoding_in_use(head, declared), "replace").removeprefix("\ufeff")
    lines = re.split(r"\r\n?|\n", text)
    return lines if len(head) < size else lines[:-1] or lines


def _recognize(lines: pl.Series, family: str, properties: Mapping[str, str]) -> str | None:
    """The first format that fits most lines, and nearly as many as any other does."""
    candidates = formats.FAMILIES.get(family) or (*_declared_fields(lines), *_CANDIDATES)
    candidates += _VAGUE
    records = lines.filter(~lines.str.starts_with("#"))
    counts = {
        format: _matches(records, formats.layout_of(format, properties)) for format in candidates
    }
    most = max(counts.values())
    if not most:
        return None if len(records) else next(iter(_declared_fields(lines)), None)
    enough = most - max(most // 10, most > 2)
    best = next(format for format, count in counts.items() if count >= enough)
    if best == "common":
        combined = formats.layout_of("combined", properties)
        agent = next(field for field in combined.fields if field.name == "agent")
        return "combined" if combined.match(records, [agent.group]).to_series().count() else best
    return best


def _matches(lines: pl.Series, layout: Layout) -> int:
    """How many lines have this layout, or 0 if most of those that should have it do not."""
    count = int(starts_with(lines, layout.signature).sum())
    if layout.record_start is None:
        return count if 2 * count >= len(lines) else 0
    starts = starts_with(lines, layout.record_start)
    # Stack traces may outnumber the records, but one line in another log is only a chance.
    is_likely = starts[0] or count >= max(len(lines) // 50, 2)
    return count if is_likely and 2 * count >= starts.sum() else 0


def _declared_fields(lines: pl.Series) -> list[str]:
    """The format that a W3C header gives, unless it is CloudFront's usual one."""
    for header in lines.filter(lines.str.starts_with(w3c.HEADER)).head(1):
        names = w3c.listed_fields(header)
        usual = aws.CLOUDFRONT_FIELDS
        shared = max(min(len(names), len(usual)), aws.OLDEST_CLOUDFRONT_WIDTH)
        if tuple(names[:shared]) == usual[:shared]:
            return ["cloudfront"]
        return [" ".join([w3c.HEADER, *names])] if names else []
    return []


def _unrecognized(samples: Mapping[str, Sequence[str]], family: str) -> SemanticError:
    path, line = _first_line(samples)
    advice = f"{formats.WHAT_WORKS}; or declare a RegexSerDe or GrokSerDe"
    if line.lstrip().startswith(("{", "[{")):
        advice = "it looks like JSON, so write STORED AS JSONFILE"
    elif len(samples) > 1:
        advice += ". If the files are different logs, pick one kind with a glob in LOCATION"
    return SemanticError(
        f"{path} is not in a known {family or 'log'} format. Its first line is {line!r}; {advice}"
    )


def _misfit(samples: Mapping[str, Sequence[str]], format: str, other: str | None) -> SemanticError:
    path, line = _first_line(samples)
    advice = f"it fits {other!r}" if other else f"correct {formats.FORMAT}"
    return SemanticError(
        f"{path} is not in the log format {format!r}. Its first line is {line!r}; {advice}"
    )


def _first_line(samples: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    path, line = next((path, line) for path, own in samples.items() for line in own if line.strip())
    return path, line[:_SHOWN_CHARACTERS] + "..." * (len(line) > _SHOWN_CHARACTERS)
