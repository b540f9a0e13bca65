"""Finds passwords and keys in what people type, so that no history keeps them."""

from __future__ import annotations

import re

from warre.core.secrets import SECRET_WORD

_SECRET = rf"""
    (?: {SECRET_WORD} | passphrase | pwd | (?<![a-z])pass\b | authorization
      | (?:encryption|aes)[._-]?key )
"""
_CREDENTIAL = re.compile(
    rf"""
      {_SECRET} [\w.-]{{0,200}}+ (?: ['"`]? \s*+ [=:] \s*+ ['"] | ['"] \s*+ [=:] | =\S )
    | \bset \s++ [\w.:-]{{0,200}}? (?: {_SECRET} | \.key\b ) [\w.-]{{0,200}}+ \s*+ =
    | (?: \bpassword | \bsecret | \bidentified \s++ by ) \s++ ['"]
    | (?: \bfs | \bwarre ) \. [\w.-]{{0,200}} \.key\b
    | :// [^\s/:@]*+ : [^\s@]{{1,500}}+ @        # a password in a URL
    | [?&] (?: sig | key | [\w-]{{0,20}}signature ) =
    | \baes_(?:en|de)crypt \s*+ \(
    | --{_SECRET} | \s (?: -u | --user ) \s*+ [^\s:]++ : | \bbearer \s++ \S{{8}}
    | \bmysql\w*+ \s .{{0,200}} (?<=\s) -p\S
    | (?-i: \bA[KS]IA[0-9A-Z]{{16}} | PRIVATE\ KEY----- )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def holds_credential(text: str) -> bool:
    return _CREDENTIAL.search(text) is not None


def before_credential(text: str) -> str:
    """The text up to its first credential, or all of it if it has none."""
    found = _CREDENTIAL.search(text)
    return text[: found.start()] if found else text
