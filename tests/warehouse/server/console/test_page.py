"""The page, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from support.console_page import cells, run, show, sign_in


def test_a_reload_keeps_the_draft_and_signing_out_ends_all(page):
    page.fill("#sql", "SELECT 'draft'")
    page.reload()
    expect(page.locator("#sql")).to_have_value("SELECT 'draft'")
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "wrong")
    expect(page.locator("#login")).to_contain_text("The user or the password is wrong.")
    expect(page.locator("#sql")).to_have_value("")


def test_numbers_are_exact_and_null_is_no_string(page):
    run(
        page,
        "SELECT 9007199254740993 AS n, 12345678901234567890.123456789BD AS d, 'NULL' AS s "
        "UNION ALL SELECT 9007199254740992, 0.1BD, NULL ORDER BY n DESC",
    )
    first = ["9007199254740993", "12345678901234567890.123456789", "NULL"]
    second = ["9007199254740992", "0.100000000", "NULL"]
    expect(cells(page)).to_have_text(first + second)
    assert [cells(page).nth(at).get_attribute("class") for at in (2, 5)] == ["", "null"]
    page.get_by_role("button", name="n bigint").click()
    expect(cells(page)).to_have_text(second + first)


def test_markup_in_data_names_and_errors_stays_text(page):
    markup = "<img src=x onerror=alert(1)>"
    run(page, f"SELECT '{markup}' AS `<b>x</b>`, 1 AS n")
    expect(cells(page)).to_have_text([markup, "1"])
    cells(page).first.press("Enter")
    expect(page.locator("#value pre")).to_have_text(markup)
    page.keyboard.press("Escape")
    page.locator("summary", has_text="remarks").click()
    expect(page.locator("#catalog .column span")).to_have_text(["<b>x</b>", "dt"])
    run(page, f"SELECT `{markup}` FROM visits")
    expect(page.locator(".failure")).to_contain_text(markup)
    assert page.locator("img[src=x], b:text-is('x'), i:text-is('y')").count() == 0
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>x</b>'")


def test_the_statement_at_the_cursor_runs_and_its_mistake_is_marked(page):
    page.fill("#sql", "SELECT '🐝🐝;';\nSELECT '🐝'; SELECT nmae FROM visits;")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".failure")).to_contain_text(re.compile("line 2, column 20: .*'name'"))
    expect(page.locator("#colours .mistake")).to_have_text("nmae")
    page.keyboard.press("Control+Home")
    page.keyboard.press("Control+Enter")
    expect(cells(page)).to_have_text(["🐝🐝;"])
    expect(page.locator(".failure")).to_have_count(0)


def test_the_catalog_follows_statements_and_completes_names(page):
    run(page, "CREATE DATABASE shop; USE shop; CREATE TEMPORARY TABLE sales AS SELECT 7 AS amount")
    expect(page.locator("#database")).to_have_text("shop")
    page.locator("summary", has_text="sales").click()
    page.get_by_role("button", name="Preview").click()
    expect(cells(page)).to_have_text(["7"])
    page.fill("#sql", "FROM sales SELECT ")
    page.keyboard.type("am")
    expect(page.locator("#completions code")).to_have_text(["amount"])
    page.keyboard.press("Tab")
    expect(page.locator("#sql")).to_have_value("FROM sales SELECT amount")


def test_a_result_has_a_chart_a_csv_stages_and_rejects(page):
    run(page, "SELECT name, sum(pages) AS pages FROM visits GROUP BY name ORDER BY name")
    expect(cells(page)).to_have_text(["ann", "3", "bob", "NULL", "cy", "6"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text() == "name,pages\nann,3\nbob,\ncy,6\n"

    show(page, "Chart")
    expect(page.locator("#chart :is(dt, dd)")).to_have_text(["ann", "3", "bob", "NULL", "cy", "6"])

    show(page, "Stages")
    expect(page.locator(".stage").first).to_contain_text("scan visits")
    expect(page.locator(".stage-details")).to_contain_text("rows out")

    page.get_by_role("button", name="See the rejects").click()
    expect(page.locator("#rejected-lines")).to_contain_text("monday.csv")
    page.get_by_role("button", name="List", exact=True).click()
    expect(page.locator("#rejected-lines")).to_contain_text("bob,many")


def test_the_grid_grows_as_keys_move_down_it(page):
    run(page, "SELECT n FROM numbers ORDER BY n")
    expect(page.locator(".footnote")).to_contain_text("first 10,000 rows")
    drawn = cells(page).count()
    cells(page).last.press("ArrowUp")
    expect(page.locator("td:focus")).to_have_text(str(drawn - 2))
    expect(cells(page).nth(drawn)).to_have_text(str(drawn))


def test_a_running_query_shows_its_progress_and_can_be_cancelled(page, endless):
    run(page, endless)
    expect(page.locator(".stage[data-state=running]").last).to_contain_text("tasks")
    page.locator("#cancel").click()
    expect(page.locator("#status")).to_contain_text("Cancelled")
    expect(page.locator("#history li")).to_have_attribute("data-state", "cancelled")


def test_the_queries_of_other_clients_are_listed_and_can_be_cancelled(page, service, endless):
    connection = service.connect(page.inner_text("#user"), "beeline")
    connection.submit("SELECT 'earlier'")
    query = connection.submit(endless)
    page.locator("#history li[data-state=running]", has_text="CROSS").get_by_text("Cancel").click()
    assert query.wait(60)
    assert query.state == "cancelled"
    page.locator("#history .query", has_text="earlier").click()
    expect(cells(page)).to_have_text(["earlier"])


def test_explain_runs_none_of_several_statements(page):
    run(page, "CREATE TEMPORARY TABLE kept AS SELECT 7 AS n; SELECT n FROM kept")
    expect(cells(page)).to_contain_text(["7"])
    page.fill("#sql", "SELECT n FROM kept;\nDROP TABLE kept;")
    page.keyboard.press("Control+a")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#notice")).to_contain_text("2 are selected. None was run.")
    page.fill("#sql", "SELECT ';' FROM kept; -- one statement")
    page.keyboard.press("Control+a")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#result")).to_contain_text("default.kept")
