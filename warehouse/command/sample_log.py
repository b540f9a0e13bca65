"""A made-up web server log in Apache's combined format, for the tour and the benchmarks."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

PATTERN = r'(\S+) \S+ (\S+) \[([^\]]+)\] "(\S+) (\S+) [^"]*" (\d+) (\S+) "([^"]*)" "([^"]*)"'

_START = datetime(2025, 3, 1)
_SECONDS = 3 * 24 * 3600
_USERS = ("-",) * 12 + ("ada", "edgar", "grace")
_METHODS = ("GET",) * 12 + ("POST", "POST", "HEAD")
_STATUSES = ("200",) * 20 + ("304", "304", "304", "301", "404", "404", "500")
_PATHS = (
    "/products/{}",
    "/products/{}/reviews?sort=newest",
    "/static/img/{}.png",
    "/search?q=honey&page={}",
    "/api/v2/cart/{}",
    "/blog/{}/how-to-keep-bees-without-frames",
)
_REFERRERS = ("-", "https://example.com/", "https://shop.example.org/products/{}")
_AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/133.0.{}.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) Mobile/15E{} Safari/604.1",
    "Mozilla/5.0 (X11; Linux x86_64; rv:135.0) Gecko/20100101 Firefox/135.0",
    "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://example.net/bot)",
    "curl/8.12.1",
)


def write_sample_log(path: Path, lines: int) -> None:
    """Three days of requests, the same on every call."""
    random = np.random.default_rng(0)

    def numbers(limit: int) -> pl.Series:
        """Random numbers, mostly small, as real traffic favours a few pages and visitors."""
        return pl.Series(limit * random.random(lines) ** 4).cast(pl.Int64)

    def choose(texts: Sequence[str]) -> pl.Expr:
        chosen = pl.Series(texts).gather(random.integers(len(texts), size=lines))
        parts = chosen.str.split_exact("{}", 1).struct.unnest()
        return pl.lit(parts[:, 0] + (numbers(5000).cast(pl.String) + parts[:, 1]).fill_null(""))

    visitor, size = numbers(200_000), numbers(90_000) + 120
    seconds = pl.Series(np.sort(random.integers(_SECONDS, size=lines)))
    time = pl.lit(_START) + pl.duration(seconds=pl.lit(seconds))
    line = pl.format(
        '10.{}.{}.{} - {} [{}] "{} {} HTTP/1.1" {} {} "{}" "{}"',
        *(visitor // 65536, visitor // 256 % 256, visitor % 256),
        choose(_USERS),
        time.dt.strftime("%d/%b/%Y:%H:%M:%S +0000"),
        *map(choose, (_METHODS, _PATHS, _STATUSES)),
        size,
        *map(choose, (_REFERRERS, _AGENTS)),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.select(line).write_csv(path, include_header=False, quote_style="never")
