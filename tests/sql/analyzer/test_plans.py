import pytest

from warre.sql.expr.nodes import columns_in
from warre.sql.plan.nodes import Project, Shared, Sort, Transform, Union


def nodes(plan, kind):
    return [node for node in plan.walk() if isinstance(node, kind)]


@pytest.mark.parametrize(
    ("literal", "data_type"),
    [
        ("1Y", "tinyint"),
        ("1s", "smallint"),
        ("2147483647", "int"),
        ("-2147483648", "bigint"),
        ("1L", "bigint"),
        ("0000000000000000000001", "int"),
        ("9223372036854775808", "decimal(19,0)"),
        ("1.50", "decimal(2,1)"),
        ("0.05", "decimal(2,2)"),
        ("100.0", "decimal(3,0)"),
        ("0.0", "decimal(1,0)"),
        ("1e3BD", "decimal(4,0)"),
        ("0." + "3" * 50, "decimal(38,38)"),
        ("9" * 39, "double"),
        ("1e3", "double"),
        ("1D", "double"),
        ("NULL", "void"),
        ("'2' days", "interval_day_time"),
        ("CAST('a' AS CHAR(2))", "char(2)"),
    ],
)
def test_literal_types(analyzed, literal, data_type):
    assert str(analyzed(f"SELECT {literal}").fields[0].type) == data_type


def test_result_columns_have_hives_names(analyzed):
    result = analyzed("SELECT *, A + 1, t.a, 2 AS `Two`, named_struct('f', 1).f, (3) FROM t")
    assert result.names == ("a", "b", "_c2", "a", "two", "f", "_c6")
    assert len(set(result.plan.columns)) == 7


def test_the_uses_of_a_cte_share_one_source(analyzed):
    first, second = nodes(analyzed("WITH c AS (SELECT a FROM t) FROM c, c d SELECT *").plan, Shared)
    assert first.source is second.source
    assert not set(first.columns) & set(second.columns)


def test_the_targets_of_an_insert_share_one_source(analyzed):
    targets = analyzed("FROM t INSERT INTO t SELECT * INSERT INTO t SELECT a + 1, b").targets
    (first,), (second,) = (nodes(target.plan, Shared) for target in targets)
    assert first.source is second.source


@pytest.mark.parametrize("key", ["y", "2", "-y", "y + a"])
def test_ordering_reads_the_random_value_that_was_selected(analyzed, key):
    plan = analyzed(f"SELECT rand() x, rand() y, rand() z FROM t ORDER BY {key}").plan
    (sort,) = nodes(plan, Sort)
    column = sort.keys[0].column
    definition = nodes(sort, Project)[0].items[column]
    assert columns_in(column, definition) & set(plan.columns) == {plan.columns[1]}


def test_a_run_of_unions_is_one_node(analyzed):
    (union,) = nodes(analyzed(" UNION ALL ".join(["SELECT a FROM t"] * 300)).plan, Union)
    assert len(union.branches) == 300


def test_a_script_keeps_its_backslashes_and_has_default_columns(analyzed):
    result = analyzed(r"FROM t MAP * USING 'tr \'\t\' _'")
    (transform,) = nodes(result.plan, Transform)
    assert result.names == ("key", "value")
    assert transform.script.command == r"tr '\t' _"
    assert transform.script.rest_in_last
