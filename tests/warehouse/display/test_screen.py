import json
import shlex
from functools import partial

import pytest
from rich.cells import cell_len

from warre.core.errors import SemanticError, StorageError
from warre.display.pager import page


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)) t"


def test_a_table_has_types_aligned_numbers_and_a_distinct_null(shown):
    assert shown("SELECT stack(3, 1, 'NULL', 2500, NULL, NULL, '蜂') AS (n, word)") == [
        "╭──────┬────────╮",
        "│    n │ word   │",
        "│  int │ string │",
        "├──────┼────────┤",
        "│    1 │ 'NULL' │",
        "│ 2500 │ NULL   │",
        "│ NULL │ 蜂     │",
        "╰──────┴────────╯",
        "3 rows",
    ]


def test_cells_and_names_stay_text(shown):
    table = "\n".join(shown("SELECT '[red]\x1b[2J\\n:bee:\u202e' AS `[b]\x07`"))
    assert "[b]\\x07" in table
    assert "[red]\\x1b[2J\\n:bee:\\u202e" in table


def test_the_cap_says_what_it_left_out(shown, screen):
    query = f"SELECT n FROM {numbers(12_000)}"
    *_, last, _, note, more, footer = shown(query)
    assert (last, footer) == ("│  39 │", "12,000 rows")
    assert note.startswith("The first 40 rows; 11,960 more left out.")
    assert "cap" in more
    lines = shown(query, screen.more)
    assert "│ 9999 │" in lines
    assert "2,000 more left out" in lines[-2]


def test_a_huge_result_is_not_read_to_its_end(shown, screen, monkeypatch):
    monkeypatch.setattr("warre.display.kept_rows._ALWAYS_COUNTED", 0)
    monkeypatch.setattr("warre.display.kept_rows._COUNTING_SECONDS", 0)
    screen.console.size = (120, 24)
    *_, note, footer = shown(f"SELECT n FROM {numbers(12_000)}")
    assert note.startswith("The first 40 rows; at least ")
    assert footer.startswith("Stopped after ")


def test_a_listing_has_no_cap_and_code_has_no_frame(shown):
    assert any("xpath" in line for line in shown("SHOW FUNCTIONS"))
    assert shown("CREATE TABLE t (n INT); SHOW CREATE TABLE t")[0].startswith("CREATE TABLE")


def test_long_cells_wrap_in_a_short_table_and_are_cut_in_a_long_one(shown, screen):
    query = "SELECT n, concat(repeat('word ', 20), 'end') AS s FROM {}".format
    assert any("end" in line for line in shown(query(numbers(2))))
    lines = shown(query(numbers(30)))
    assert lines[4].endswith("… │")
    assert lines[-2].startswith("Long cells are cut")
    assert shown(query(numbers(30)), screen.more)[4].endswith("end │")


def test_columns_that_do_not_fit_are_listed_downwards(shown):
    columns = ", ".join(f"{10**9 + at} AS c{at}" for at in range(6))
    lines = shown(f"SELECT {columns}")
    assert lines[0].startswith("── row 1 ─")
    assert lines[6] == "c5 int │ 1000000005"


@pytest.mark.parametrize("width", [12, 31, 60, 200])
@pytest.mark.parametrize("rows", [0, 1, 30])
def test_nothing_is_wider_than_the_window(shown, screen, width, rows):
    screen.console.width = width
    cells = "n, repeat('蜂x', 99) AS `蜂`, array(named_struct('a', n)) AS quite_a_long_name"
    lines = shown(f"SELECT {cells} FROM {numbers(30)} WHERE n < {rows}")
    assert max(map(cell_len, lines)) <= width


def test_bars_grow_both_ways_from_zero(shown, screen):
    screen.console.width = 19
    query = "SELECT stack(4, 'a', 8, 'b', 2, 'c', -4, 'd', NULL) AS (k, v)"
    assert shown(query, partial(screen.chart, "bar")) == [
        "k     v",
        "a     8     ███████",
        "b     2     █▌",
        "c    -4 ████",
        "d  NULL",
    ]


def test_a_line_follows_the_values_of_its_axis(shown, screen):
    screen.console.size = (10, 9)
    query = "SELECT stack(3, 4, 0, 0, 0, 1, 9) AS (x, y)"
    assert shown(query, partial(screen.chart, "line")) == [
        "   ━ y",
        "9 ┤ ⡜⠢⡀",
        "  │⢠⠃ ⠈⢆",
        "0 ┤⡜    ⠑⢄",
        "  └───────",
        "   0  x  4",
    ]


@pytest.mark.parametrize("kind", ["bar", "line"])
@pytest.mark.parametrize("values", ["0", "-1, -1", "1e308, -1e308, double('NaN')", "1.5, NULL"])
def test_awkward_numbers_are_drawn(shown, screen, kind, values):
    lines = shown(f"SELECT explode(array({values})) AS v", partial(screen.chart, kind))
    assert lines[0].endswith("v")
    assert max(map(cell_len, lines)) <= 60


def test_a_chart_says_what_it_needs(screen):
    with pytest.raises(SemanticError, match="no result yet"):
        screen.chart("bar")
    screen.run("SELECT 'a' AS word, 1 AS hits")
    with pytest.raises(SemanticError, match="did you mean 'hits'"):
        screen.chart("bar", ["word", "hit"])
    with pytest.raises(SemanticError, match="needs numbers, and word is string"):
        screen.chart("line", ["hits", "word"])
    screen.run("SELECT 1 AS n WHERE false")
    with pytest.raises(SemanticError, match="no numbers to draw"):
        screen.chart("line")


def test_explain_is_drawn_with_an_arrow_to_each_reader(shown):
    lines = shown("""CREATE TABLE t AS SELECT 1 AS k; SET hive.auto.convert.join=false;
        SET mapreduce.job.reduces=1;
        EXPLAIN SELECT a.k, count(*) FROM t a FULL JOIN t b ON a.k = b.k GROUP BY a.k""")
    readers = [line for line in lines if "Shuffle from stage" in line]
    assert len(readers) >= 3
    assert [line for line in lines if "▶" in line] == readers
    assert len({cell_len(line) for line in lines[:-1]}) == 1
    assert cell_len(lines[0]) <= 60
    assert shown("SELECT 'Stage 1' AS `explain`")[4] == "│ Stage 1 │"


def test_graphviz_keeps_text_as_text(shown):
    lines = shown(r"""CREATE TABLE t AS SELECT 'a' AS s; SET mapreduce.job.reduces=1;
        EXPLAIN GRAPHVIZ SELECT count(*) FROM t WHERE s <> '"]&lt;\\N'""")
    assert lines[0] == "digraph stages {"
    assert r"\"]&amp;lt;\\\\N" in lines[3]
    assert r'  stage1 -> stage2 [label="gather\l"];' in lines


def test_a_file_gets_every_row_and_no_other_file_is_lost(screen, tmp_path):
    screen.send_to(tmp_path / "rows.json")
    screen.run(f"SELECT n FROM {numbers(11_000)}")
    assert len(json.loads((tmp_path / "rows.json").read_text())) == 11_000

    (tmp_path / "theirs.csv").write_text("precious")
    with pytest.raises(StorageError, match="exists"):
        screen.send_to(tmp_path / "theirs.csv")
    with pytest.raises(StorageError, match="No such file"):
        screen.send_to(tmp_path / "no/such.csv")
    assert (tmp_path / "theirs.csv").read_text() == "precious"


def test_the_pager_gets_the_text_if_there_is_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PAGER", shlex.join(["tee", str(tmp_path / "paged")]))
    assert page("é\n")
    assert (tmp_path / "paged").read_bytes() == "é\n".encode()
    monkeypatch.setenv("PAGER", str(tmp_path / "missing"))
    assert not page("text")
