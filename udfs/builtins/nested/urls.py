"""The parts of URLs."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.core.dialects import Dialect
from warre.core.frames.batch_kernels import over_distinct
from warre.core.frames.fast_paths import amended
from warre.core.java.regex import JavaPattern, group_field
from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import check_text, checks_text, one_of
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, parameters

_BLANKS = "".join(map(chr, range(33)))
_JAVA_SCHEMES = "(?i:https?|ftp|file|jar|mailto|netdoc)"
_AFTER_SCHEME = r"""
    (?: // (?P<AUTHORITY>
        (?: (?P<USERINFO> [^/?\#@]* ) @ )?
        (?P<HOST> \[ [0-9A-Fa-f:.]+ \] | [^/?\#:]* ) (?: : [0-9]* )? )
        (?P<FILE> [/?] [^\#]* | )
      | (?P<BARE_FILE> (?: /? [^/\#] [^\#]* | / )? ) )
    (?: \# (?P<REF> .* ) )? \z"""
_JAVA_URL = rf"(?sx) \A (?i:url:)? (?P<PROTOCOL> {_JAVA_SCHEMES} ) : {_AFTER_SCHEME}"
_ANY_URL = rf"(?sx) \A (?i:url:)? (?P<PROTOCOL> [A-Za-z][A-Za-z0-9+.-]* ) : {_AFTER_SCHEME}"
# Without the slashes, `localhost:80` and `note: ...` would have schemes.
_HAS_SCHEME = rf"\A(?i:url:)?(?:{_JAVA_SCHEMES}:|[A-Za-z][A-Za-z0-9+.-]*://)"
# In a request, `//a/b` is a path too.
_RELATIVE = {
    "FILE": r"\A([/?][^#]*)",
    "PATH": r"\A(/[^?#]*)",
    "QUERY": r"\A(?:/[^?#]*)?\?([^#]*)",
    "REF": r"(?s)\A[/?][^#]*#(.*)",
}
_FILE = pl.coalesce(pl.field("FILE"), pl.field("BARE_FILE"))
_PARTS = {
    **{name: pl.field(name) for name in ("AUTHORITY", "USERINFO", "REF")},
    "PROTOCOL": pl.field("PROTOCOL").str.to_lowercase(),
    "HOST": pl.coalesce(pl.field("HOST"), pl.field("PROTOCOL").str.head(0)),
    "FILE": _FILE,
    "PATH": _FILE.str.splitn("?", 2).struct[0],
    "QUERY": _FILE.str.splitn("?", 2).struct[1],
}
_SERVER = "[A-Za-z0-9._-]*"
_PORT, _NEXT = "(?::[0-9]*)?", r"(?:[/?#]|\z)"
# Most URLs fit one of these, which are far quicker. `{start}` is what comes before the path.
_USUAL = {
    "PROTOCOL": rf"\A(https?)://{_SERVER}{_PORT}{_NEXT}",
    "AUTHORITY": rf"\Ahttps?://({_SERVER}{_PORT}){_NEXT}",
    "HOST": rf"\Ahttps?://({_SERVER}){_PORT}{_NEXT}",
    "FILE": r"\A{start}(/[^#\x00- ]*)(?:#|\z)",
    "PATH": r"\A{start}(/[^?#\x00- ]*)(?:[?#]|\z)",
    "QUERY": r"\A{start}/[^?#]*(\?[^#\x00- ]*|)(?:#|\z)",
    "REF": r"\A{start}/[^#]*(#[^\x00- ]*|)\z",
}
_known_part = one_of(sorted(_PARTS), "the parts of a URL")


@scalar(
    "parse_url try_parse_url",
    "parse_url(url, part[, key])",
    Example("parse_url('https://example.com/find?q=bee#top', 'QUERY', 'q')", "bee"),
)
@checks_text(1, _known_part)
def parse_url(call: Invocation) -> Scalar:
    """A URL's `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `FILE`, `PATH`, `QUERY` or `REF`.

    With `QUERY`, a key picks one parameter. A relative URL, such as a log's `/find?q=bee`, has
    only the last four parts. Other text gives NULL.
    """
    types = parameters(call, TEXT, TEXT, optional=[TEXT])
    if len(types) == 3:
        check_text(call, 1, _part_with_keys)
    return specialized(call, types, STRING, partial(url_part, call.dialect), on=[1, 2])


def part_and_key(text: str) -> str | None:
    """The check of `PART` or `QUERY:key`."""
    part, colon, _ = text.partition(":")
    return _known_part(part) or (_part_with_keys(part) if colon else None)


def _part_with_keys(part: str) -> str | None:
    return None if part.upper() == "QUERY" else "only the part QUERY takes a key"


def url_part(dialect: Dialect, url: pl.Expr, part: str, key: str | None = None) -> pl.Expr:
    is_standard = dialect.standard_results
    part = part.upper() if is_standard else part
    if part not in _PARTS or (key is not None and part != "QUERY"):
        return pl.lit(None, pl.String)
    found = over_distinct(partial(_parts, part, is_standard), [url], pl.String())
    if key is None:
        return found
    if is_standard:
        return found.str.extract(f"(?:&|^){pl.escape_regex(key)}=([^&]*)")
    parameter = JavaPattern(f"(?:&|^){key}=([^&]*)")
    value = parameter.group_count
    return parameter.groups(found, (value,)).struct.field(group_field(value))


def _parts(part: str, is_standard: bool, urls: pl.Series) -> pl.Series:
    def in_full(url: pl.Expr) -> pl.Expr:
        url = url.str.strip_chars(_BLANKS)
        return _of_any_url(url, part) if is_standard else _of_whole_url(url, part, _JAVA_URL)

    if part not in _USUAL:
        return pl.select(in_full(pl.lit(urls))).to_series()
    start = f"(?:https?://{_SERVER}{_PORT}){'?' * is_standard}"
    found = urls.str.extract(_USUAL[part].format(start=start))
    is_unusual = found.is_null() & urls.is_not_null()
    if part in ("QUERY", "REF"):  # which have their marks, or are empty
        found = found.str.slice(1).set((found == "").fill_null(False), None)
    return amended(found, is_unusual, urls, in_full)


def _of_any_url(url: pl.Expr, part: str) -> pl.Expr:
    found = _of_whole_url(pl.when(url.str.contains(_HAS_SCHEME)).then(url), part, _ANY_URL)
    return pl.coalesce(found, url.str.extract(_RELATIVE[part])) if part in _RELATIVE else found


def _of_whole_url(url: pl.Expr, part: str, grammar: str) -> pl.Expr:
    parts = url.str.extract_groups(grammar)
    return parts.struct.with_fields(found=_PARTS[part]).struct.field("found")
