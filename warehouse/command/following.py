"""`warre --follow`."""

from __future__ import annotations

from warre.command.batch import BatchRun
from warre.core.errors import SemanticError
from warre.display.following import print_following
from warre.follow.follower import Follower
from warre.sql.parser.script import statement_spans


def follow_script(batch: BatchRun, text: str, tail: int | None, chart: str | None) -> None:
    """Run a script, and follow its last statement."""
    session = batch.session
    if not (spans := list(statement_spans(text, session.dialect))):
        raise SemanticError("there is no query to follow")
    start, end = spans[-1]
    batch.run_text(text[:start])
    if batch.stopped:
        return
    with batch.interrupts.running(session) as cancellation:
        line = text.count("\n", 0, start) + 1
        follower = Follower(session, text[start:end], cancellation, tail, line)
        print_following(follower, session, batch.style, chart)
