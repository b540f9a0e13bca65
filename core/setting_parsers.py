"""Parsers of settings' values. Each raises a ValueError that says what it would accept."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?)\s*([kmgt]?)i?b?", re.IGNORECASE)


def size(text: str) -> int:
    match = _SIZE.fullmatch(text.strip())
    amount = int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or " ")) if match else 0
    if amount < 1:
        raise ValueError("a size such as 512MB or 2GB")
    return amount


def seconds(text: str) -> int:
    match = re.fullmatch(r"(\d{1,4})\s*([smhd])", text.strip().lower())
    if match is None:
        raise ValueError("a time such as 90m, 12h or 30d, with up to four digits")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def count(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise ValueError(f"a whole number from 1 to {most}")
        return int(text)

    return parse


def unless(word: str, parse: Callable[[str], T]) -> Callable[[str], T | None]:
    """A parser that also accepts `word`, and gives None for it."""

    def parse_optional(text: str) -> T | None:
        try:
            return None if text.lower() == word else parse(text)
        except ValueError as error:
            raise ValueError(f"{error}, or {word}") from None

    return parse_optional


def scheduler(text: str) -> str:
    found = re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text)
    if found is None or int(found[1]) > 65_535:
        raise ValueError("a scheduler's address such as tcp://host:8786")
    return text


def folder_or_url(text: str) -> str:
    if not text or text[0] in "'\"":
        raise ValueError("a folder or a bucket's URL, with no quotes")
    return text


def fail_or_skip(text: str) -> str:
    if text.lower() not in ("fail", "skip"):
        raise ValueError("fail or skip")
    return text.lower()


def reducers(text: str) -> int | None:
    return None if text in ("-1", "0") else count(10_000)(text)


def choice(**meanings: T) -> Callable[[str], T]:
    def parse(text: str) -> T:
        if text.lower() not in meanings:
            raise ValueError(" or ".join(meanings))
        return meanings[text.lower()]

    return parse


def file_format(text: str) -> str:
    if text.lower() not in ("textfile", "parquet", "orc", "avro", "sequencefile", "rcfile"):
        raise ValueError("a file format such as TEXTFILE or PARQUET")
    return text.lower()


def timestamp(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise ValueError("a timestamp such as 2024-01-31 09:30:00") from None


def time_zone(text: str) -> str:
    if text.upper() == "LOCAL":
        return machine_time_zone()
    from warre.core.values.time_zones import offset_name, strict_zone  # which loads Polars

    if strict_zone(text) is None:
        raise ValueError("a time zone such as UTC, Europe/Paris or GMT+08:00")
    return offset_name(text)


@cache
def machine_time_zone() -> str:
    import tzlocal

    return tzlocal.get_localzone_name() or "UTC"


flag = choice(true=True, false=False)
switch = choice(on=True, off=False)
