"""Finding, comparing and checking strings."""

from __future__ import annotations

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.types.data_types import BIGINT, BOOLEAN, STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.text import searching as hive
from warre.udfs.kernels.adapting import as_bigint, requiring
from warre.udfs.kernels.specializing import in_python, specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, STRICT_TEXT, parameters

_DOUBLED_DIGITS = str.maketrans("0123456789", "0246813579")
_LANGUAGES = {
    "ca": "catalan", "da": "danish", "de": "german", "en": "english", "es": "spanish",
    "eu": "basque", "fi": "finnish", "fr": "french", "hu": "hungarian", "hy": "armenian",
    "ir": "irish", "it": "italian", "lt": "lithuanian", "nl": "dutch_porter", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip


@scalar("strpos", "strpos(string, sought[, n])", Example("strpos('a/b/c', '/', -1)", "4"))
def strpos(call: Invocation) -> Scalar:
    """Where `sought` occurs first or for the `n`th time, or 0. A negative `n` counts backwards."""
    types = parameters(call, STRICT_TEXT, STRICT_TEXT, optional=[LONG])
    if len(types) == 2:
        return as_bigint(hive.instr(call))
    return requiring(call, in_python(types, BIGINT, _nth_position), "an occurrence that is not 0")


def _nth_position(text: str, sought: str, n: int) -> int | None:
    if not (n and sought):
        return 1 if n else None
    at = -1 if n > 0 else len(text)
    for _ in range(abs(n)):
        at = text.find(sought, at + 1) if n > 0 else text.rfind(sought, 0, at + len(sought) - 1)
        if at < 0:
            break
    return at + 1


@scalar(
    "levenshtein_distance",
    "levenshtein_distance(a, b)",
    Example("levenshtein_distance('kit', 'sits')", "2"),
)
def levenshtein_distance(call: Invocation) -> Scalar:
    """The fewest insertions, deletions and substitutions that turn one string into the other."""
    parameters(call, STRICT_TEXT, STRICT_TEXT)
    return as_bigint(hive.levenshtein(call))


@scalar(
    "hamming_distance", "hamming_distance(a, b)", Example("hamming_distance('bee', 'see')", "1")
)
def hamming_distance(call: Invocation) -> Scalar:
    """The number of places at which two strings of one length differ."""
    from rapidfuzz.distance.Hamming import distance

    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    bound = in_python(types, BIGINT, lambda a, b: distance(a, b) if len(a) == len(b) else None)
    return requiring(call, bound, "strings of one length")


@scalar("soundex", "soundex(string)", Example("soundex('Miller')", "M460"))
def soundex(call: Invocation) -> Scalar:
    """The American Soundex code."""
    return requiring(call, hive.soundex(call), "letters from A to Z")


@scalar("luhn_check", "luhn_check(digits)", Example("luhn_check('18')", "true"))
def luhn_check(call: Invocation) -> Scalar:
    """Whether the digits pass Luhn's test, as a card's number does."""

    def passes(digits: str) -> bool | None:
        if not (digits.isascii() and digits.isdigit()):
            return None if digits else False
        weighted = digits[-1::-2] + digits[-2::-2].translate(_DOUBLED_DIGITS)
        return sum(map(int, weighted)) % 10 == 0

    return requiring(call, in_python(parameters(call, STRICT_TEXT), BOOLEAN, passes), "only digits")


@scalar("word_stem", "word_stem(word[, language])", Example("word_stem('swarming')", "swarm"))
def word_stem(call: Invocation) -> Scalar:
    """The word's stem by Snowball's rules for a language, such as `de`. The default is `en`."""
    from snowballstemmer import stemmer

    def lower(word: pl.Expr, language: str = "en") -> pl.Expr:
        if language not in _LANGUAGES:
            raise SemanticError(f"word_stem knows {', '.join(_LANGUAGES)}, but not {language!r}")
        name = _LANGUAGES[language]
        # A stemmer holds state, so threads cannot share one.
        return over_values(lambda value: stemmer(name).stemWord(value), [word], pl.String())

    types = parameters(call, STRICT_TEXT, optional=[STRICT_TEXT])
    return specialized(call, types, STRING, lower, on=[1])
