import random
import time
from dataclasses import replace

import pytest

from warre.core.context import Cancellation
from warre.core.errors import SemanticError
from warre.follow.follower import Follower
from warre.follow.look import Look
from warre.storage.increments import comparison
from warre.storage.increments.listed_file import ListedFile
from warre.storage.read.snapshot import FileSnapshot

pytestmark = pytest.mark.usefixtures("tables")

TOTALS = "SELECT k, count(*), sum(n), avg(n), max(n) FROM folder GROUP BY k ORDER BY k"


@pytest.fixture
def follow(session):
    return lambda query, **options: Follower(session, query, Cancellation(), **options)


def rows_of(result):
    return [row for frame in result.frames() for row in frame.rows()]


def look(follower):
    return [rows_of(result) for result in follower.look()]


def numbers(follower):
    return [row[0] for rows in look(follower) for row in rows]


def disturb(log, chance):
    steps = [log.write, log.write, log.start_line, log.rename, log.copytruncate, log.compress]
    for step in chance.choices(steps, k=chance.randint(1, 4)):
        step()


@pytest.mark.parametrize("table", ["folder", "file"])
@pytest.mark.parametrize("seed", range(3))
def test_a_filter_gives_each_line_once_whatever_happens_to_the_log(
    follow, log, warnings_given, table, seed
):
    follower, chance, given = (
        follow(f"SELECT n FROM {table} WHERE k <> 'a'"),
        random.Random(seed),
        [],
    )
    assert look(follower) == [[]]
    for _ in range(30):
        disturb(log, chance)
        given += numbers(follower)
        assert sorted(given) == [n for n in log.numbers if n % 3]
    assert warnings_given == []


@pytest.mark.parametrize("seed", range(3))
def test_an_aggregate_equals_that_of_the_whole_lines(follow, log, warnings_given, seed):
    follower, chance, shown = follow(TOTALS), random.Random(seed), None
    for _ in range(20):
        disturb(log, chance)
        *_, shown = shown, *look(follower)
        groups = {k: [n for n in log.numbers if n % 3 == at] for at, k in enumerate("abc")}
        assert shown == [
            (k, len(g), sum(g), sum(g) / len(g), max(g)) for k, g in groups.items() if g
        ]
    assert warnings_given == []


@pytest.mark.parametrize(("tail", "first"), [(0, 1030), (10, 1020), (None, 1000)])
def test_a_filter_starts_with_its_last_rows_and_keeps_their_order(follow, log, tail, first):
    log.write(25)
    log.rename()
    log.write(5)
    follower = follow("SELECT n FROM folder", tail=tail)
    assert numbers(follower) == list(range(first, 1030))
    log.write(2)
    log.rename()
    log.write(2)
    assert numbers(follower) == [1030, 1031, 1032, 1033]
    assert look(follower) == []


def test_files_rotated_before_the_start_are_no_part_of_a_single_file(follow, log):
    log.write(2)
    log.rename()
    log.write()
    follower = follow("SELECT n FROM file")
    assert numbers(follower) == [1002]
    log.compress()
    log.path.rename(log.folder / "app.log-20240301")
    assert numbers(follower) == []
    log.write()
    assert numbers(follower) == [1003]


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("lines", [60, 1000])
def test_lines_between_the_copy_and_the_truncation_repeat_nothing(
    follow, log, lines, is_compressed
):
    log.write(lines)
    follower = follow("SELECT n FROM folder", tail=None)
    given = numbers(follower) + numbers(follower)
    log.copy()
    log.write()
    given += numbers(follower)
    log.path.write_bytes(b"")
    if is_compressed:
        log.compress()
    log.write()
    assert given + numbers(follower) + numbers(follower) == log.numbers


def test_a_copy_repeats_nothing_however_late_the_truncation(follow, log, monkeypatch):
    monkeypatch.setattr(comparison, "_SECONDS_UNTIL_TRUNCATION", -1)
    log.write(3)
    follower = follow("SELECT n FROM file")
    given = numbers(follower)
    log.copy()
    given += numbers(follower)
    log.path.write_bytes(b"")
    log.write()
    assert given + numbers(follower) == log.numbers


def test_a_copy_that_is_listed_later_and_longer_than_its_log_repeats_nothing(
    follow, log, monkeypatch
):
    log.write(3)
    follower = follow("SELECT n FROM folder")
    given = numbers(follower)
    log.write(2)
    log.copy()

    def listed_two_lines_ago(file, *rest):
        is_log = file.path == str(log.path)
        return ListedFile(replace(file, size=file.size - 14) if is_log else file, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(comparison, "ListedFile", listed_two_lines_ago)
        given += numbers(follower)
    log.path.write_bytes(b"")
    assert given + numbers(follower) == log.numbers


@pytest.mark.parametrize("step", [(ListedFile, "_settled"), (Look, "run")])
def test_a_log_that_is_emptied_and_grows_again_during_a_look_is_not_misread(
    follow, log, monkeypatch, step
):
    log.write()
    follower = follow("SELECT n FROM folder")
    given, carry_on = numbers(follower), getattr(*step)

    def after_a_rotation(*arguments):
        monkeypatch.setattr(*step, carry_on)
        log.copytruncate()
        log.write(5)
        return carry_on(*arguments)

    log.write(2)
    monkeypatch.setattr(*step, after_a_rotation)
    assert given + numbers(follower) + numbers(follower) == log.numbers


def test_a_log_that_is_emptied_and_starts_as_before_is_new(follow, log):
    log.write(3)
    follower = follow("SELECT n FROM folder")
    given = numbers(follower)
    log.path.write_text("1000,b\n")
    assert given + numbers(follower) == [1000, 1001, 1002, 1000]


def test_a_file_that_one_look_misses_is_not_read_again(follow, log, tmp_path):
    log.write(3)
    follower = follow("SELECT n FROM folder")
    given = numbers(follower)
    log.path.rename(tmp_path / "on its way")
    given += numbers(follower)
    (tmp_path / "on its way").rename(log.folder / "app.log.1")
    log.write()
    assert given + numbers(follower) == log.numbers


def test_a_file_that_is_edited_is_given_again_with_a_warning(follow, log, warnings_given):
    log.write(1000)
    follower = follow("SELECT n FROM folder WHERE n < 1002")
    given = numbers(follower)
    log.path.write_text(log.path.read_text().replace("1999", "2999"))
    assert given + numbers(follower) == [1000, 1001] * 2
    assert ["given again" in warning for warning in warnings_given] == [True]


def test_a_w3c_log_is_read_by_its_latest_header(follow, log):
    def append(*lines):
        with log.path.open("a") as file:
            file.writelines(f"{line}\r\n" for line in lines)

    append("#Fields: date time sc-status sc-bytes", "2024-03-01 10:00:00 200 1")
    follower = follow(f"SELECT * EXCEPT (ts) FROM '{log.path}'")
    assert look(follower) == [[(200, 1)]]
    append("#Fields: date time sc-bytes sc-status", "2024-03-01 10:00:01 2 404")
    assert look(follower) == [[(404, 2)]]
    append("2024-03-01 10:00:02 3 500")
    assert look(follower) == [[(500, 3)]]
    append("2024-03-01 10:00:03 4 301")
    log.rename()
    log.compress()
    assert look(follower) == [[(301, 4)]]


def test_an_aggregate_reads_only_the_new_lines(follow, log, monkeypatch):
    log.write(300)
    follower, splits, sizes = follow(TOTALS), FileSnapshot.splits, []
    look(follower)

    def noted(*arguments):
        sizes.extend(split.size for split in splits(*arguments))
        return splits(*arguments)

    monkeypatch.setattr(FileSnapshot, "splits", noted)
    log.write(2)
    assert sum(row[1] for row in look(follower)[0]) == 302
    assert sizes == [len("1300,b\n1301,c\n")]


def test_an_aggregate_forgets_a_deleted_file(follow, log):
    log.write(3)
    log.rename()
    log.write()
    follower = follow("SELECT count(*) FROM folder")
    assert numbers(follower) == [4]
    (log.folder / "app.log.1").unlink()
    assert numbers(follower) == [1]


@pytest.mark.parametrize(
    ("query", "results", "reason"),
    [
        ("SELECT count(DISTINCT n) FROM folder", [2, 3], r"count(DISTINCT)"),
        ("SELECT n FROM folder ORDER BY n DESC LIMIT 1", [1001, 1002], "LIMIT"),
        ("SELECT count(*) FROM folder WHERE year(current_date) > n", [2, 3], "current time"),
    ],
)
def test_other_queries_run_again_and_say_why(follow, session, log, query, results, reason):
    session.activity.inform = (notes := []).append
    log.write(2)
    log.start_line()
    follower = follow(query)
    first = numbers(follower)
    assert look(follower) == []
    log.finish_line()
    assert first + numbers(follower) == results
    assert [reason in note for note in notes] == [True]


def test_a_limit_ends_a_filter(follow, log):
    log.write()
    follower = follow("SELECT n FROM folder LIMIT 3")
    assert (numbers(follower), follower.has_ended) == ([1000], False)
    log.write(5)
    assert (numbers(follower), follower.has_ended) == ([1001, 1002], True)


def test_a_filter_may_join_a_table_that_changes(follow, session, log):
    session.execute("CREATE TABLE names AS SELECT 'b' AS k, 'bee' AS name")
    follower = follow("SELECT n, name FROM folder LEFT JOIN names USING (k)")
    log.write()
    assert look(follower) == [[(1000, "bee")]]
    session.execute("INSERT OVERWRITE TABLE names VALUES ('c', 'sea')")
    log.write()
    assert look(follower) == [[(1001, "sea")]]


def test_rows_that_a_filter_cannot_give_are_warned_of(follow, session, log, warnings_given):
    session.execute("CREATE TABLE names AS SELECT 'b' AS k")
    query = "SELECT k FROM names WHERE k IN (SELECT k FROM folder)"
    stream, table = follow(query), follow(f"{query} ORDER BY k")
    assert look(stream) == look(table) == [[]]
    log.write()
    assert (look(stream), look(table)) == ([], [[("b",)]])
    assert ["with ORDER BY" in warning for warning in warnings_given] == [True]


def test_rows_inserted_into_a_table_are_followed(follow, session):
    session.execute("CREATE TABLE events (n INT) PARTITIONED BY (dt STRING)")
    rows, total = follow("SELECT n FROM events"), follow("SELECT sum(n) FROM events")
    for n, sum_so_far in [(1, 1), (2, 3)]:
        session.execute(f"INSERT INTO events PARTITION (dt='{n}') VALUES ({n})")
        assert (numbers(rows), numbers(total)) == ([n], [sum_so_far])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DROP TABLE folder", "only a query"),
        ("INSERT INTO folder VALUES (1, 'a')", "only a query"),
        ("SELECT 1", "nothing to follow"),
        ("SELECT * FROM folder; SELECT 1", "2 are given"),
        ("SELECT * FROM '/dev/stdin'", "cannot be followed"),
    ],
)
def test_what_cannot_be_followed_is_refused(follow, log, text, message):
    with pytest.raises(SemanticError, match=message):
        follow(text)
    assert list(log.folder.iterdir()) == [log.path]


def test_a_log_that_stays_missing_is_warned_of_once(follow, log, warnings_given, monkeypatch):
    monkeypatch.setattr("warre.follow.follower._SECONDS_OF_SILENT_FAILURE", 0)
    log.write(2)
    follower = follow("SELECT count(*) FROM file")
    assert numbers(follower) == [2]
    log.path.unlink()
    assert look(follower) == look(follower) == []
    log.write()
    assert numbers(follower) == [1]
    assert ["still following" in warning for warning in warnings_given] == [True]


def test_the_current_time_moves_on_while_the_log_is_quiet(follow, log):
    log.write()
    follower = follow("SELECT max(current_timestamp) FROM folder")
    [earlier] = numbers(follower)
    time.sleep(0.01)
    assert numbers(follower)[0] > earlier
