"""Finds passwords and keys in the scripts that people type, so that no history keeps them."""

from __future__ import annotations

from itertools import pairwise

from warre.core.masking import masked
from warre.sql.parser.script import statement_spans

_LONGEST_SHAPE = 1000


def holds_credential(script: str) -> bool:
    return masked_script(script) != script


def masked_start(script: str, characters: int) -> str:
    """It is cut after it is masked, since half a URL no longer shows that it has a password."""
    if len(script) <= characters:
        return masked_script(script)
    start = masked_script(script[: characters + _LONGEST_SHAPE])
    shrinkage = min(len(script), characters + _LONGEST_SHAPE) - len(start)
    return f"{start[: max(0, characters - shrinkage)]}…"


def masked_script(script: str) -> str:
    """Each statement is masked by itself, with the comments before it."""
    ends = [end for _, end in statement_spans(script)]
    cuts = pairwise([-1, *(end for end in ends if end < len(script)), len(script)])
    return ";".join(masked(script[before + 1 : end]) for before, end in cuts)
