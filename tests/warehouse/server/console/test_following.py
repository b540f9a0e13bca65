"""Follow mode, in headless Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.console_page import cells, run, show
from warre.server import live_rows


@pytest.fixture
def append(service):
    """Adds text to the table `visits`, for this test alone."""
    catalog = service.connect("operator", "test").session.catalog
    [table] = [each for each in catalog.metastore.tables("default") if each.name.table == "visits"]
    log = Path(table.location) / "tuesday.csv"

    def append(text):
        with log.open("a") as file:
            file.write(text)

    yield append
    log.unlink(missing_ok=True)


def follow(page, sql):
    page.fill("#sql", sql)
    page.get_by_role("button", name="Follow", exact=True).click()


def test_a_filter_shows_new_rows_first_and_stop_keeps_them(page, append):
    follow(page, "SELECT name FROM visits WHERE name >= 'c'")
    expect(cells(page)).to_have_text(["cy", "cy"])
    append("dee,1\nal,2\ned")
    expect(cells(page)).to_have_text(["dee", "cy", "cy"])
    append("na,3\n")
    expect(cells(page)).to_have_text(["edna", "dee", "cy", "cy"])
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_have_text("Stopped · 4 rows, newest first")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text() == "name\nedna\ndee\ncy\ncy\n"


def test_an_aggregate_is_redrawn_with_the_users_choices_until_the_next_query(page, append):
    follow(
        page, "SELECT name, count(*) AS n, sum(pages) AS pages FROM visits GROUP BY 1 ORDER BY 1"
    )
    expect(page.locator("#messages")).to_contain_text("could not be read")
    show(page, "Chart")
    page.locator("#chart").get_by_label("n", exact=True).uncheck()
    page.locator("#chart").get_by_label("pages", exact=True).check()
    expect(page.locator("#chart dd")).to_have_text(["3", "NULL", "6"])
    append("ann,10\n")
    expect(page.locator("#chart dd")).to_have_text(["13", "NULL", "6"])
    show(page, "Rejects")
    expect(page.locator("#rejected-lines")).to_contain_text("monday.csv")
    run(page, "SELECT 'next'")
    expect(cells(page)).to_have_text(["next"])


def test_following_has_the_rights_of_any_query(page, tmp_path):
    (tmp_path / "private.log").write_text("a line\n")
    follow(page, f"SELECT * FROM '{tmp_path}/private.log'")
    expect(page.locator(".failure")).to_contain_text("private.log")
    expect(cells(page)).to_have_count(0)


def test_following_ends_when_nobody_watches(service, monkeypatch):
    monkeypatch.setattr(live_rows, "_SECONDS_UNWATCHED", 0.5)
    query = service.connect("gone", "test").follow("SELECT count(*) FROM numbers")
    assert query.wait(60)
    assert query.state == "finished"


def test_a_time_chart_takes_in_new_times(page, append):
    day = "date_add('2024-03-01', pages)"
    follow(page, f"SELECT {day} AS dt, count(*) n FROM visits WHERE pages > 0 GROUP BY 1")
    show(page, "Chart")
    expect(page.locator("#status")).to_contain_text("3 rows")
    append("ann,20\nbob,20\n")
    expect(page.locator("#status")).to_contain_text("4 rows")
    area = page.locator("#chart .u-over")
    area.hover(position={"x": area.bounding_box()["width"] - 2, "y": 20})
    expect(page.locator("#chart .u-value")).to_have_text(["2024-03-21", "2"])
