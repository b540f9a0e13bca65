"""What a session and the commits of its running statement tell each other."""

from __future__ import annotations

from dataclasses import dataclass, field

from warre.core.context import Cancellation


@dataclass
class RunningStatement:
    """`kind` names it in the trash, where its effects alone would not, as with UPDATE."""

    cancellation: Cancellation = field(default_factory=Cancellation)
    kind: str | None = None
    is_committing: bool = False
    has_taken_effect: bool = False

    def begin_commit(self) -> None:
        """The last moment at which a cancel stops it."""
        self.is_committing = True
        if not self.has_taken_effect:
            self.cancellation.check()

    def end_commit(self) -> None:
        self.has_taken_effect = True
