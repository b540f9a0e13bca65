"""Times one query on its contenders, once their answers agree."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from benchmarks.bench import Bench, Contender, Query

Clock = Callable[[], float]


class Disagreement(Exception):
    """The contenders gave different answers."""


@dataclass(frozen=True)
class Timing:
    """Median seconds from the text of a query to its rows in Arrow, or on the disk."""

    warre: float
    peer: float
    others: tuple[float, ...]

    @property
    def ratio(self) -> float:
        return self.warre / self.peer


def measure(bench: Bench, query: Query, runs: int, clock: Clock = time.perf_counter) -> Timing:
    """The contenders take turns, so that a change in the machine's load falls on all."""
    contenders = (*bench.contenders(query), *query.others)
    answer, *answers = [_answer(query, contender) for contender in contenders]  # which warms them
    for other in answers if query.same_answer else ():
        check_agreement(answer, other)
    rounds = [[_seconds(contender, clock) for contender in contenders] for _ in range(runs)]
    ours, peer, *others = map(statistics.median, zip(*rounds, strict=True))
    return Timing(ours, peer, tuple(others))


def check_agreement(ours: pa.Table, theirs: pa.Table) -> None:
    if ours.shape != theirs.shape:
        raise Disagreement(f"Warre's rows and columns are {ours.shape}, the peer's {theirs.shape}")
    for our_row, their_row in zip(_sorted_rows(ours), _sorted_rows(theirs), strict=True):
        if not all(map(_same_value, our_row, their_row)):
            raise Disagreement(f"Warre has {our_row}, the peer {their_row}")


def _answer(query: Query, contender: Contender) -> pa.Table:
    contender.reset()
    rows = contender.run()
    return query.summary(contender.writes_to) if query.summary else rows


def _seconds(contender: Contender, clock: Clock) -> float:
    contender.reset()
    started = clock()
    contender.run()
    return clock() - started


def _sorted_rows(table: pa.Table) -> list[tuple]:
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return sorted(rows, key=lambda row: [(value is None, value) for value in row])


def _same_value(ours: object, theirs: object) -> bool:
    """Exact, but for doubles and for quotients, which each engine rounds to a scale of its own."""
    if not (isinstance(ours, int | float | Decimal) and isinstance(theirs, float | Decimal)):
        return ours == theirs
    scales = {value.as_tuple().exponent for value in (ours, theirs) if isinstance(value, Decimal)}
    if isinstance(theirs, Decimal) and not isinstance(ours, float) and len(scales) == 1:
        return ours == theirs
    last_digit = 10.0 ** max(scales) if scales else 0
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=last_digit)
