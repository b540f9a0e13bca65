"""Logs whose first lines name their fields: Zeek's, and Amazon's VPC flow logs."""

from __future__ import annotations

import polars as pl

from warre.core.names import UniqueNames
from warre.storage.formats.logs.catalog import KnownLayout
from warre.storage.formats.logs.layout import column_name

_ZEEK, _FLOW = "#zeek", "#vpc-flow"
_ZEEK_SHAPES = {
    "time": "epoch",
    **dict.fromkeys(["count", "int", "port"], "int"),
    **dict.fromkeys(["double", "interval"], "number"),
}
_FLOW_SHAPES = {
    "start": "epoch",
    "end": "epoch",
    **dict.fromkeys(["version", "srcport", "dstport", "protocol", "packets", "bytes"], "int"),
    **dict.fromkeys(["tcp_flags", "traffic_path"], "int"),
}
_FLOW_HEADER = r"\A(?:[a-z0-9-]+ )*(?:pkt-)?(?:srcaddr|dstaddr|interface-id)(?: [a-z0-9-]+)+\z"
_FLOW_NAMES = {"start": "ts", "end": "end_ts"}


def header_format(lines: pl.Series) -> str | None:
    """The format that the header among these lines describes, as a table stores it."""
    names, types = (_listed(lines, f"#{word}\t") for word in ("fields", "types"))
    if names and len(names) == len(types):
        return " ".join([_ZEEK, *map(":".join, zip(names, types, strict=True))])
    return f"{_FLOW} {lines[0]}" if lines.head(1).str.contains(_FLOW_HEADER).any() else None


def header_layout(format: str) -> KnownLayout | None:
    kind, *listed = format.split(" ")
    if kind == _ZEEK:
        pairs = (field.partition(":") for field in listed)
        shapes = [(column_name(name), _ZEEK_SHAPES.get(own, "cell")) for name, _, own in pairs]
        return KnownLayout("a Zeek log", [_pattern(shapes, r"\t")], comment="#")
    if kind == _FLOW:
        names = map(column_name, listed)
        shapes = [(_FLOW_NAMES.get(name, name), _FLOW_SHAPES.get(name, "word")) for name in names]
        return KnownLayout("a VPC flow log", [_pattern(shapes, " ")], comment=_FLOW_HEADER)
    return None


def _listed(lines: pl.Series, start: str) -> list[str]:
    header = lines.filter(lines.str.starts_with(start)).head(1)
    return [name for line in header for name in line.split()[1:]]


def _pattern(shapes: list[tuple[str, str]], separator: str) -> str:
    names = UniqueNames()

    def placeholder(name: str, shape: str) -> str:
        name = name if name[0].isalpha() and name != "request" else f"field_{name}"
        return "{" + names.add(name) + ":" + ("epoch" if name == "ts" else shape) + "}"

    return separator.join(placeholder(*pair) for pair in shapes) + r"\z"
