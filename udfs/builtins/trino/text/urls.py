"""The parts of URLs, as `java.net.URI` reads them. Text that it refuses gives NULL."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import BIGINT, STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.text import url_escapes
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import STRICT_TEXT, parameters


def _symbol(punctuation: str) -> str:
    return rf"(?:[A-Za-z0-9_!.~'()*,;$&+=\-{punctuation}]|%[0-9A-Fa-f]{{2}}|[^\x00-\xa0\p{{Z}}])"


_SCHEME = "[A-Za-z][A-Za-z0-9+.-]*"
_ANY, _IN_PATH, _IN_SEGMENT = _symbol(r":@/?\[\]"), _symbol(":@/"), _symbol(":@")
_USER = f"(?:{_symbol(':')}*@)?"
_IPV6 = r"\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+(?:%[A-Za-z0-9_.]+)?\]"
_AUTHORITY = rf"(?:{_IN_SEGMENT}*|{_USER}{_IPV6}(?::[0-9]*)?)"
_FROM_ROOT = rf"(?://{_AUTHORITY}(?:/{_IN_PATH}*)?|/(?:{_IN_SEGMENT}{_IN_PATH}*)?)"
_RELATIVE = rf"(?:{_symbol('@')}+(?:/{_IN_PATH}*)?)?"
_OPAQUE = f"{_SCHEME}:" + _symbol(r":@?\[\]") + f"{_ANY}*"
_VALID = (
    rf"\A(?:{_OPAQUE}|(?:(?:{_SCHEME}:)?{_FROM_ROOT}|{_RELATIVE})(?:\?{_ANY}*)?)(?:#{_ANY}*)?\z"
)
_ONLY_SLASHES = rf"\A(?:{_SCHEME}:)?//\z"

_OCTET = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
_LABEL_END = "(?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_NAME = rf"(?:(?:[A-Za-z0-9]{_LABEL_END}\.)+[A-Za-z]|[A-Za-z0-9]){_LABEL_END}\.?"
_HOST = rf"{_IPV6}|{_OCTET}(?:\.{_OCTET}){{3}}|{_NAME}"
_SERVER = rf"\A(?:{_SCHEME}:)?//(?:[^/?#@]*@)?({_HOST})(?::([0-9]{{0,9}}))?(?:[/?#]|\z)"
_UP_TO_PATH = rf"\A(?:{_SCHEME}:[^/]|(?:{_SCHEME}:)?(?://[^/?#]*)?"
_PATH = rf"{_UP_TO_PATH}([^?#]*))"
_QUERY = rf"{_UP_TO_PATH}[^?#]*\?([^#]*))"
_EXAMPLE_URL = "'https://example.com:8443/a%20b?q=bee#top'"

share(__name__, "url_encode")


def _is_valid(url: pl.Expr) -> pl.Expr:
    return url.str.contains(_VALID) & ~url.str.contains(_ONLY_SLASHES)


def _unescaped(call: Invocation, text: pl.Expr) -> pl.Expr:
    return url_escapes.url_decode(with_types(call, STRING)).lower(text)


def _declare(name: str, part: str, example: str, *, has_escapes: bool = True) -> None:
    def bind(call: Invocation) -> Scalar:
        def lower(url: pl.Expr) -> pl.Expr:
            found = url.str.extract(part).fill_null("")
            if has_escapes:
                found = _unescaped(call, found.str.replace_all("+", "%2B", literal=True))
            return pl.when(_is_valid(url)).then(found)

        return Scalar(parameters(call, STRICT_TEXT), STRING, lower)

    function = f"url_extract_{name}"
    bind.__doc__ = (
        f"The URL's {name}{', with its escapes read' * has_escapes}, or '' if it has none."
    )
    scalar(function, f"{function}(url)", Example(f"{function}({_EXAMPLE_URL})", example))(bind)


_declare("protocol", rf"\A({_SCHEME}):", "https", has_escapes=False)
_declare("host", _SERVER, "example.com", has_escapes=False)
_declare("path", _PATH, "/a b")
_declare("query", _QUERY, "q=bee")
_declare("fragment", "#(.*)", "top")


@scalar(
    "url_extract_port",
    "url_extract_port(url)",
    Example(f"url_extract_port({_EXAMPLE_URL})", "8443"),
)
def port(call: Invocation) -> Scalar:
    """The URL's port, or NULL if it names none."""

    def lower(url: pl.Expr) -> pl.Expr:
        return pl.when(_is_valid(url)).then(
            url.str.extract(_SERVER, 2).cast(pl.Int64, strict=False)
        )

    return Scalar(parameters(call, STRICT_TEXT), BIGINT, lower)


@scalar(
    "url_extract_parameter",
    "url_extract_parameter(url, name)",
    Example(f"url_extract_parameter({_EXAMPLE_URL}, 'q')", "bee"),
)
def parameter(call: Invocation) -> Scalar:
    """The value of the query's first parameter of that name, or NULL if there is none."""

    def lower(url: pl.Expr, name: str) -> pl.Expr:
        pair = rf"(?:\A|&){pl.escape_regex(name)}(=[^&]*|&|\z)"
        value = url.str.extract(_QUERY).str.extract(pair).str.slice(1)
        return _unescaped(call, pl.when(_is_valid(url)).then(value))

    return specialized(call, parameters(call, STRICT_TEXT, STRICT_TEXT), STRING, lower, on=[1])


@scalar("url_decode", "url_decode(string)", Example("url_decode('a+b%2F')", "a b/"))
def url_decode(call: Invocation) -> Scalar:
    """The text with its `%` escapes read and `+` as a space. A broken escape is an error."""
    broken = r"%[0-9A-Fa-f]?(?:[^0-9A-Fa-f]|\z)"
    need = "two hexadecimal digits after each %"
    return requiring(call, url_escapes.url_decode(call), need, lambda t: ~t.str.contains(broken))
