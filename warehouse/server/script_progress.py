"""What each statement of a client's query came to, so that a rerun need repeat no write."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from warre.credentials import masked_start
from warre.sql.parser.script import ScriptStatement

_STEPS_KEPT = 100
_CHARACTERS_SEARCHED = 2000
_CHARACTERS_KEPT = 120

Outcome = Literal["committed", "finished", "stopped"]


class Step(NamedTuple):
    """A statement that is `finished` had nothing to commit. One that `stopped` changed nothing."""

    number: int
    line: int
    text: str
    outcome: Outcome


@dataclass
class ScriptProgress:
    """The latest steps. `total` is counted only if the script ends early."""

    steps: deque[Step] = field(default_factory=lambda: deque(maxlen=_STEPS_KEPT))
    committed: int = 0
    total: int | None = None

    def add(self, statement: ScriptStatement, outcome: Outcome) -> None:
        text = masked_start(statement.text.strip(), _CHARACTERS_SEARCHED)
        number = self.steps[-1].number + 1 if self.steps else 1
        self.steps.append(Step(number, statement.first_line, text[:_CHARACTERS_KEPT], outcome))
        self.committed += outcome == "committed"

    def summary(self) -> str | None:
        """For a script of several statements that ended early."""
        if self.total is None or self.total < 2:
            return None
        done = max((step.number for step in self.steps if step.outcome != "stopped"), default=0)
        if not self.committed:
            return f"{done} of {self.total} statements ran to their end, and none was committed."
        return (
            f"{done} of {self.total} statements ran to their end, and {self.committed} of them "
            f"{'was' if self.committed == 1 else 'were'} committed. "
            f"To repeat no write, go on from statement {done + 1}."
        )
