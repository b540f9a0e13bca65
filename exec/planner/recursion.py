"""Runs a recursion round by round. Each round's rows are a stage's output, so they can spill."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce

from warre.core.errors import DataError
from warre.core.settings import RECURSION_LIMIT
from warre.exec.planner.exchanges import Exchanges, MaterializedStage, OpenStage
from warre.exec.planner.round_index import RoundIndex
from warre.exec.shuffle.shares import joined
from warre.exec.stages import StageOutput
from warre.sql.expr.builder import conjunction, operator
from warre.sql.plan.nodes import (
    EarlierRows,
    Filter,
    Join,
    JoinKind,
    Loop,
    Plan,
    Project,
    Recursion,
    Shared,
    Values,
)
from warre.sql.plan.traversal import all_nodes, bottom_up, map_parts


@dataclass(frozen=True, eq=False, kw_only=True)
class _KnownRows(EarlierRows):
    """Rows that a stage has given, whose columns match `fields` by position."""

    rows: MaterializedStage


class RecursionPlanner:
    def __init__(self, exchanges: Exchanges, open_stage: Callable[[Plan], OpenStage]) -> None:
        self._exchanges = exchanges
        self._open = open_stage

    def stage(self, node: Recursion | EarlierRows) -> OpenStage:
        if isinstance(node, Recursion):
            return self._exchanges.spread(_together(list(self._rounds(node))))
        assert isinstance(node, _KnownRows)
        named = Project(node, dict(zip(node.fields, node.rows.columns, strict=True)))
        return self._exchanges.spread(node.rows).then(named)

    def first_rows(self, plan: Plan, count: int) -> OpenStage | None:
        """Run a recursive CTE only until it has given `count` rows, so LIMIT can end it.

        Returns None unless the plan is only filters and projections over a recursion.
        """
        steps: list[Plan] = []
        while isinstance(plan, Project | Filter | Shared):
            steps.append(Project(plan.source, plan.fields) if isinstance(plan, Shared) else plan)
            plan = steps[-1].inputs[0]
        if not isinstance(plan, Recursion):
            return None
        found = []
        for rows in self._rounds(plan):
            stage = reduce(OpenStage.then, reversed(steps), self._exchanges.spread(rows))
            found.append(self._exchanges.materialize(stage))
            if (count := count - found[-1].output.whole.rows) <= 0:
                break
        return self._exchanges.spread(_together(found))

    def _rounds(self, node: Recursion) -> Iterator[MaterializedStage]:
        """Under EXPLAIN no stage gives a row, so the step is planned once."""

        def run(plan: Plan) -> MaterializedStage:
            return self._run(Project(plan, dict(zip(node.fields, plan.columns, strict=True))))

        rounds, index = [run(node.anchor)], RoundIndex()
        yield rounds[0]
        step = self._with_constant_parts_run(node)
        while True:
            last = run(_reading(rounds[-1], step, node.loop))
            if node.drops_repeats and last.output.whole.rows:
                index.add(rounds[-1].output.whole)
                if earlier := [rounds[at] for at in index.rounds_like(last.output.whole)]:
                    last = run(_except(last, _together(earlier), node))
            if not last.output.whole.rows:
                return
            if len(rounds) > node.loop.limit:
                raise DataError(
                    f"{node.loop.name!r} still gives new rows after {node.loop.limit:,} rounds; "
                    "end it with a condition, use UNION without ALL to stop at cycles, "
                    f"or raise {RECURSION_LIMIT.key}"
                )
            rounds.append(last)
            yield last

    def _with_constant_parts_run(self, node: Recursion) -> Plan:
        """What is the same in every round, such as a table's scan, runs only once."""

        @cache
        def visit(part: Plan) -> Plan:
            if isinstance(part, Values | EarlierRows):
                return part
            if not _depends_on_a_round(part):
                return _known(EarlierRows(part.columns, node.loop), self._run(part))
            if isinstance(part, Shared):
                return replace(part, source=visit(part.source))
            return part.map_inputs(visit)

        return visit(node.step)

    def _run(self, plan: Plan) -> MaterializedStage:
        return self._exchanges.materialize(self._open(plan))


def _depends_on_a_round(plan: Plan) -> bool:
    nodes = list(all_nodes(plan))
    own_loops = {node.loop for node in nodes if isinstance(node, Recursion)}
    return any(type(node) is EarlierRows and node.loop not in own_loops for node in nodes)


def _reading(last: MaterializedStage, step: Plan, loop: Loop) -> Plan:
    """The step that follows this round."""

    def bind(node: Plan) -> Plan:
        if type(node) is EarlierRows and node.loop is loop:
            return _known(node, last)
        return node

    return map_parts(step, lambda part: bottom_up(part, bind))


def _except(rows: MaterializedStage, earlier: MaterializedStage, node: Recursion) -> Plan:
    left, right = (
        _known(EarlierRows(tuple(field.fresh() for field in node.fields), node.loop), side)
        for side in (rows, earlier)
    )
    same = conjunction(map(partial(operator, "<=>"), left.columns, right.columns))
    return Join(JoinKind.ANTI, left, right, same)


def _known(node: EarlierRows, rows: MaterializedStage) -> _KnownRows:
    return _KnownRows(node.fields, node.loop, expected_rows=rows.output.whole.rows, rows=rows)


def _together(rounds: Sequence[MaterializedStage]) -> MaterializedStage:
    rows = joined([each.output.whole for each in rounds])
    size = sum(each.output.size for each in rounds)
    return replace(rounds[-1], output=StageOutput(rounds[-1].output.stage, [rows], size))
