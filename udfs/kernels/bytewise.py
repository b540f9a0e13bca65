"""Functions of text that work on all the bytes of a column at once."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.core.frames.text_bytes import cut_texts, end_to_end

_PERCENT, _PLUS, _SPACE, _ZERO = b"%+ 0"
_NO_DIGIT = 16
_SILENT = 1  # the sound of H and W, which part no two letters
_CODE_LENGTH = 4


def percent_decoded(texts: pl.Series) -> pl.Series:
    """With `+` as a space. It raises ComputeError if the bytes of a text are not UTF-8."""
    data, edges = end_to_end(texts.fill_null(""))
    digits = _table({each: int(each, 16) for each in "0123456789abcdefABCDEF"}, _NO_DIGIT)
    marks = np.flatnonzero(data[:-2] == _PERCENT)
    high, low = digits[data[marks + 1]], digits[data[marks + 2]]
    row_ends = edges[edges.searchsorted(marks, "right").clip(max=len(edges) - 1)]
    is_whole = ((high | low) < _NO_DIGIT) & (marks + 2 < row_ends)
    marks = marks[is_whole]
    decoded, is_kept = np.where(data == _PLUS, np.uint8(_SPACE), data), np.ones(len(data), np.bool_)
    decoded[marks] = (high << 4 | low)[is_whole]
    is_kept[marks + 1] = is_kept[marks + 2] = False
    new_edges = edges - 2 * marks.searchsorted(edges)
    return cut_texts(decoded[is_kept], new_edges).set(texts.is_null(), None)


def soundex_codes(texts: pl.Series, sounds: Mapping[str, str]) -> pl.Series:
    """Of the letters A to Z in each text. `sounds` has the digit of each capital, or no text."""
    data, edges = end_to_end(texts.fill_null(""))
    of_capitals = {letter: ord(digit) if digit else _SILENT for letter, digit in sounds.items()}
    heard = _table(of_capitals | {k.lower(): v for k, v in of_capitals.items()}, 0)[data]
    places = np.append(np.flatnonzero(heard), len(data))
    initials = places[places.searchsorted(edges[:-1])]
    has_letter = initials < edges[1:]
    if not has_letter.any():
        return texts.str.head(0)

    places = np.flatnonzero(heard > _SILENT)
    digits = heard[places]
    is_new = np.append(True, digits[1:] != digits[:-1])[: len(digits)]
    # After a silent initial, the letter before is one of an earlier row.
    after_initials = places.searchsorted(initials)
    is_new[after_initials[after_initials < len(places)]] = True
    places = np.append(places[is_new & (digits != _ZERO)], [len(data)] * _CODE_LENGTH)

    firsts = places.searchsorted(initials, "right").clip(max=len(places) - _CODE_LENGTH)
    codes = np.empty((len(texts), _CODE_LENGTH), np.uint8)
    codes[:, 0] = data.take(initials, mode="clip") & ~np.uint8(_SPACE)
    for at in range(1, _CODE_LENGTH):
        chosen = places[firsts + at - 1]
        codes[:, at] = np.where(chosen < edges[1:], heard.take(chosen, mode="clip"), _ZERO)
    ends = np.append(0, has_letter.cumsum() * _CODE_LENGTH)
    return cut_texts(codes[has_letter].ravel(), ends).set(texts.is_null(), None)


def _table(values: Mapping[str, int], default: int) -> NDArray[np.uint8]:
    table = np.full(256, default, np.uint8)
    table[list(map(ord, values))] = list(values.values())
    return table
