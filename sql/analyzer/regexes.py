r"""Restores the backslashes, as in '\d', of string literals that are used as regexes."""

from __future__ import annotations

from collections.abc import Sequence

from warre.sql.expr.nodes import Call, EscapedText, Expr, Literal, with_arguments

# The arguments that are regexes, or a replacement, in which a backslash escapes too.
_REGEX_ARGUMENTS = {
    "regexp": (1,),
    "regexp_count": (1,),
    "regexp_extract": (1,),
    "regexp_extract_all": (1,),
    "regexp_instr": (1,),
    "regexp_like": (1,),
    "regexp_matches": (1,),
    "regexp_replace": (1, 2),
    "regexp_substr": (1,),
    "rlike": (1,),
    "split": (1,),
    "str_to_map": (1, 2),
}
_PASS_TEXT_ON = ("case", "coalesce", "concat", "if", "ifnull", "iff", "nvl")


def with_regexes(function: str, arguments: Sequence[Expr]) -> list[Expr]:
    places = _REGEX_ARGUMENTS.get(function, ())
    return [_as_regex(value) if at in places else value for at, value in enumerate(arguments)]


def _as_regex(value: Expr) -> Expr:
    if isinstance(value, EscapedText):
        return Literal(value.regex, value.type)
    if isinstance(value, Call) and value.name in _PASS_TEXT_ON:
        return with_arguments(value, map(_as_regex, value.arguments))
    return value
