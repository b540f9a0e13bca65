"""Each rule has a file in `plans/`, with queries on which it fires and on which it does not.

A case is a comment, a query, and the plan before and after the rule alone. To fill in the plans,
run with WARRE_UPDATE_PLANS=1, and review the difference as you would code.
"""

import os
import re
from pathlib import Path

import pytest

from warre.sql.optimizer import early_aggregation, partition_totals, pipeline
from warre.sql.plan import estimates
from warre.sql.plan.text import plan_lines
from warre.sql.plan.traversal import parts_of
from warre.storage.read import statistics

PLANS = Path(__file__).with_name("plans")
CASE = re.compile(r"^-- (Fires|Does not fire): .*?;$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def tables(session, monkeypatch):
    monkeypatch.setattr(early_aggregation, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(early_aggregation, "_MOST_GROUPS_IN_CACHE", 3)
    monkeypatch.setattr(partition_totals, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(estimates, "_FEW_PAIRS", 0)
    monkeypatch.setattr(statistics, "_SIZE_WORTH_A_RANGE", 0)
    monkeypatch.setattr(statistics, "_SIZE_WORTH_A_FOOTER", 0)
    sales = ", ".join(f"({n % 4}, {n % 20}, {n}.50, '{n}')" for n in range(400))
    for statement in (
        "CREATE TABLE sales (item INT, store INT, price DECIMAL(20, 2), note STRING)",
        "CREATE TABLE items (id INT, kind STRING)",
        "CREATE TABLE stores (code INT, city STRING)",
        f"INSERT INTO sales VALUES {sales}",
        "INSERT INTO items VALUES (0, 'a'), (1, 'a'), (2, 'b'), (3, 'b')",
        "INSERT INTO stores VALUES (7, 'Oslo')",
    ):
        session.execute(statement)


def printed(plan):
    """The plan, and then each shared plan that it reads."""
    return "".join(f"  {line}\n" for part in parts_of(plan) for line in plan_lines(part))


@pytest.mark.parametrize(
    "rule", [*pipeline.BEFORE_BINDING, *pipeline.AFTER_BINDING], ids=lambda rule: rule.__name__
)
def test_a_rule_gives_its_printed_plans(rule, session, tables, monkeypatch):
    seen = []

    def recording(plan):
        rewritten = rule(plan)
        seen[:] = printed(plan), printed(rewritten)
        return rewritten

    for phase in ("BEFORE_BINDING", "AFTER_BINDING"):
        rules = [recording if each is rule else each for each in getattr(pipeline, phase)]
        monkeypatch.setattr(pipeline, phase, rules)

    path, cases, outcomes = PLANS / f"{rule.__name__}.txt", [], set()
    for case in CASE.finditer(path.read_text()):
        session.execute("EXPLAIN\n" + case[0].removesuffix(";"))
        before, after = seen
        fires = before != after
        assert fires == (case[1] == "Fires"), f"{case[0]}\n{before}\n{after}"
        outcomes.add(fires)
        plans = f"before:\n{before}after:\n{after}" if fires else f"unchanged:\n{before}"
        cases.append(f"{case[0]}\n{plans}")
    if os.environ.get("WARRE_UPDATE_PLANS"):
        path.write_text("\n".join(cases))
    assert "\n".join(cases) == path.read_text()
    assert outcomes == {True, False}
