"""XPath 1.0 over XML text. No entity outside the text is ever read."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import map_distinct, over_batches
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    SMALLINT,
    STRING,
    ArrayType,
    DataType,
    polars_type,
)
from warre.core.values.casts import cast
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, parameters

_SAMPLE = "'<a><b>1</b><b>2.5</b></a>'"


@scalar("xpath", "xpath(xml, path)", Example(f"xpath({_SAMPLE}, 'a/b/text()')", '["1","2.5"]'))
def xpath(call: Invocation) -> Scalar:
    """The values of the text nodes and attributes that the path selects."""
    result = ArrayType(STRING)

    def node_values(path: str, nodes: Any) -> list[str]:
        if nodes is None:
            return []
        if not isinstance(nodes, list):
            raise DataError(f"the XPath {path!r} selects no nodes; use xpath_string for its value")
        return [str(node) for node in nodes if isinstance(node, str)]

    def lower(xml: pl.Expr, path: str) -> pl.Expr:
        return _evaluated("", path, xml.fill_null(""), result, partial(node_values, path))

    return specialized(call, parameters(call, TEXT, TEXT), result, lower, on=[1], may_fail=True)


def _declare(names: str, result: DataType, conversion: str, example: tuple[str, str]) -> None:
    read_as = DOUBLE if conversion == "number" else result

    def lower(xml: pl.Expr, path: str) -> pl.Expr:
        return cast(_evaluated(conversion, path, xml, read_as, lambda same: same), read_as, result)

    def bind(call: Invocation) -> Scalar:
        types = parameters(call, TEXT, TEXT)
        return specialized(call, types, result, lower, on=[1], may_fail=True)

    name = names.split()[0]
    bind.__doc__ = f"The path's value as {str(result).upper()}, by XPath's `{conversion}()`."
    shown = Example(f"{name}({_SAMPLE}, '{example[0]}')", example[1])
    scalar(names, f"{name}(xml, path)", shown)(bind)


_declare("xpath_string", STRING, "string", ("//b[2]", "2.5"))
_declare("xpath_boolean", BOOLEAN, "boolean", ("a/b > 2", "true"))
_declare("xpath_double xpath_number", DOUBLE, "number", ("sum(a/b)", "3.5"))
_declare("xpath_float", FLOAT, "number", ("sum(a/b)", "3.5"))
_declare("xpath_long", BIGINT, "number", ("sum(a/b)", "3"))
_declare("xpath_int", INT, "number", ("count(a/b)", "2"))
_declare("xpath_short", SMALLINT, "number", ("a/b", "1"))


def _evaluated(
    conversion: str, path: str, xml: pl.Expr, result: DataType, finish: Callable[[Any], Any]
) -> pl.Expr:
    """`finish` is given the path's value, or None if the text or the path is empty."""
    from lxml import etree

    try:
        etree.XPath(path or ".")
    except (etree.XPathError, ValueError) as error:
        raise SemanticError(f"the XPath {path!r} is not valid: {error}") from None

    def kernel(texts: pl.Series) -> pl.Series:
        evaluate = _evaluator(conversion, path) if path else lambda _: None
        return map_distinct(
            lambda text: finish(evaluate(text) if text else None), [texts], polars_type(result)
        )

    return over_batches(kernel, [xml], polars_type(result))


def _evaluator(conversion: str, path: str) -> Callable[[str], Any]:
    """A function of XML text, which one thread may use."""
    from lxml import etree

    results = []

    def keep(_context: object, value: object) -> bool:
        results.append(value)
        return False

    # The least lxml that we accept reads no external entity. In 6.0, a parameter entity could.
    parser = etree.XMLParser(encoding="utf-8")
    # lxml starts a path at the root element, and Hive at the document above it.
    from_document = etree.XPath(
        f"/self::node()[keep({conversion}({path}))]",
        extensions={(None, "keep"): keep},
        regexp=False,
        smart_strings=False,
    )

    def evaluate(xml: str) -> Any:
        try:
            from_document(etree.fromstring(xml.encode(), parser))
        except etree.XMLSyntaxError as error:
            raise DataError(f"the text {xml[:60]!r} is not XML: {error.msg}") from None
        except etree.XPathError as error:
            raise DataError(f"the XPath {path!r} is not valid: {error}") from None
        return results.pop()

    return evaluate
