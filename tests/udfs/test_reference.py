from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from warre.core.dialects import TRINO, WARRE
from warre.core.settings import Settings
from warre.core.types.data_types import polars_type
from warre.core.values.text_forms import display_text
from warre.session import Session
from warre.udfs.index import index_text
from warre.udfs.reference import example_query, reference_page
from warre.udfs.registry import ScalarFunction, built_ins

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "reference" / "functions.md"


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference_page(), (
        "run: python -m warre.udfs.reference > docs/reference/functions.md"
    )


def test_the_page_of_trinos_functions_is_current():
    page = PAGE.with_name("trino-functions.md").read_text(encoding="utf-8")
    assert page == reference_page(TRINO), (
        "run: python -m warre.udfs.reference trino > docs/reference/trino-functions.md"
    )


def test_the_index_is_current():
    assert (ROOT / "udfs" / "index.txt").read_text(encoding="utf-8") == index_text(), (
        "run: python -m warre.udfs.index > udfs/index.txt"
    )


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with closing(Session(tmp_path_factory.mktemp("warehouse"), Settings(), pytest.fail)) as session:
        yield session


FUNCTIONS = {
    function.canonical_name: (function, dialect)
    for dialect in (TRINO, WARRE)
    for function in built_ins(dialect).values()
}


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_each_example_gives_what_it_says(session, name):
    function, dialect = FUNCTIONS[name]
    example = function.example
    session.execute(f"SET warre.dialect={dialect.name}")
    result = session.execute(example_query(example))
    rows, types = pl.concat(result.frames()), [field.type for field in result.fields]
    assert rows.dtypes == list(map(polars_type, types))
    cells = (display_text(pl.nth(at), each).alias(str(at)) for at, each in enumerate(types))
    assert "; ".join(map(", ".join, rows.select(cells).fill_null("NULL").rows())) == example.result


def test_a_call_on_constants_alone_gives_a_value_for_each_row(con):
    """With no optimizer to compute it first, and under LATERAL VIEW, which does not stream."""
    con.sql("SET warre.optimizer=off; CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS id")
    for function in dict.fromkeys(built_ins().values()):
        if isinstance(function, ScalarFunction) and not function.example.rows:
            call = function.example.expression
            query = f"SELECT id, value FROM t LATERAL VIEW explode(array({call})) e AS value"
            assert sorted(con.sql(query).to_polars()["id"]) == [1, 2, 3], call
