"""The page in headless Chromium, as scripts fail, networks drop and servers restart."""

from contextlib import closing, contextmanager, nullcontext

from playwright.sync_api import expect

from support.console_page import cells, run, show, sign_in
from warre.scheduler.loop import Scheduler
from warre.scheduler.runner import Runner
from warre.server.console import Console
from warre.server.passwords import SharedPassword
from warre.server.service import QueryService


def finish(page, sql):
    run(page, f"{sql}; SELECT 'over'")
    expect(cells(page)).to_have_text(["over"])


def sign_in_as(page, user):
    page.get_by_label("User").fill(user)
    sign_in(page, "secret")
    expect(page.locator("#sql")).to_be_focused()


@contextmanager
def served(warehouse):
    with closing(QueryService(warehouse)) as service:
        console = Console(service, SharedPassword("secret"), "127.0.0.1", 0)
        console.start()
        try:
            yield console.url
        finally:
            console.stop()


def test_a_script_that_ends_early_says_what_was_committed(page, endless):
    run(page, "CREATE TEMPORARY TABLE t (n INT);\nSELECT 1;\nSELECT nmae FROM t;\nUSE a; USE b")
    expect(page.locator(".steps p")).to_contain_text("go on from statement 3")
    outcomes = page.locator(".steps b")
    expect(outcomes).to_have_text(["1. committed", "2. finished", "3. failed", "4 to 5. not run"])
    run(page, f"INSERT INTO t VALUES (1); {endless}; USE a")
    expect(page.locator("#stages")).to_contain_text("numbers")
    page.locator("#cancel").click()
    expect(outcomes).to_have_text(["1. committed", "2. cancelled", "3. not run"])


def test_a_double_click_or_a_second_press_runs_a_statement_once(page, endless):
    finish(page, "CREATE TEMPORARY TABLE t (n INT)")
    page.fill("#sql", "INSERT INTO t VALUES (1)")
    page.click("#run")
    expect(page.locator("#status")).to_contain_text("1 row changed")
    page.dispatch_event("#run", "click", {"detail": 2})
    run(page, endless)
    page.keyboard.press("Control+Shift+Enter")
    expect(page.locator("#notice")).to_contain_text("running already")
    page.locator("#cancel").click()
    run(page, "SELECT count(*) FROM t")
    expect(cells(page)).to_have_text(["1"])


def test_rejects_are_those_of_the_shown_query_whoever_ran_it(page, service):
    with closing(service.connect(page.inner_text("#user"), "beeline")) as other:
        assert other.submit("SELECT sum(pages) FROM visits; SELECT 'last'").wait(60)
    page.locator("#history .query", has_text="sum(pages)").click()
    page.get_by_role("button", name="See the rejects").click()
    expect(page.locator("#rejected-lines")).to_contain_text("monday.csv")
    page.click("#list-rejects")
    expect(page.locator("#rejected-lines")).to_contain_text("bob,many")
    finish(page, "SELECT 1")
    page.click("#list-rejects")
    expect(page.locator("#rejected-lines")).to_have_text("This query has met none.")


def test_past_and_saved_queries_and_the_editor_outlast_a_restart(tab, tmp_path):
    script = "CREATE TABLE t (n INT); SELECT nmae FROM t"
    with served(tmp_path) as url:
        tab.goto(url)
        sign_in_as(tab, "ann")
        run(tab, script)
        expect(tab.locator(".failure")).to_be_visible()
        tab.click("#save")
        tab.get_by_label("Name of the query").fill("weekly")
        tab.keyboard.press("Enter")
        expect(tab.locator("#saved .name")).to_have_text(["weekly"])
        with tab.expect_response(lambda sent: "hunter2" in (sent.request.post_data or "")):
            tab.fill("#sql", "SELECT 'draft'; SET password='hunter2'")
    assert b"hunter2" not in (tmp_path / ".warre/metastore.db").read_bytes()
    with served(tmp_path) as url:
        tab.goto(url)  # at another port, so nothing that the browser stored is there
        sign_in_as(tab, "ann")
        assert tab.input_value("#sql").startswith("SELECT 'draft';")
        tab.locator("#history .query", has_text="nmae").click()
        expect(tab.locator(".failure")).to_contain_text("SemanticError")
        expect(tab.locator(".steps b")).to_have_text(["1. committed", "2. failed"])
        tab.fill("#sql", "")
        tab.click("#saved .name")
        expect(tab.locator("#sql")).to_have_value(f"{script};")
        tab.click("#logout")
        sign_in_as(tab, "bob")
        expect(tab.locator("#sql")).to_have_value("")
        expect(tab.locator("#saved li, #history li")).to_have_count(0)


def test_the_next_user_of_a_tab_gets_none_of_the_last_ones_text(page, service):
    user = page.inner_text("#user")
    page.fill("#sql", "SELECT 'private'")
    for connection in service.connections():
        if connection.user == user:
            connection.close()
    page.reload()
    sign_in_as(page, "the next user")
    expect(page.locator("#sql")).to_have_value("")
    assert "private" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_query_that_ends_during_a_network_cut_is_seen_to_end(page, service, endless):
    run(page, endless)
    expect(page.locator("#status")).to_contain_text("Running")
    with page.expect_event("requestfailed", lambda sent: "/api/queries/" in sent.url):
        page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()
    service.queries(page.inner_text("#user"))[0].cancel()
    page.context.set_offline(False)
    expect(page.locator("#status")).to_contain_text("Cancelled")
    expect(page.locator("#offline")).to_be_hidden()


def test_the_result_after_a_cancel_is_not_behind_the_stages(page, endless):
    run(page, endless)
    expect(page.locator("#stages")).to_be_visible()
    page.locator("#cancel").click()
    run(page, "SELECT 7")
    expect(cells(page)).to_be_visible()
    show(page, "Stages")
    finish(page, "SELECT 8")
    expect(page.locator("#stages")).to_be_visible()


def test_the_catalog_keeps_its_place_after_a_query(page):
    columns = ", ".join(f"c{number} INT" for number in range(80))
    run(page, f"CREATE TEMPORARY TABLE wide ({columns})")
    page.locator("summary", has_text="wide").click()
    expect(page.locator("#catalog .column")).to_have_count(80)
    page.locator("#catalog").evaluate("tree => tree.scrollTop = 900")
    run(page, "CREATE TEMPORARY TABLE zebra (n INT)")
    expect(page.locator("summary", has_text="zebra")).to_be_attached()
    expect(page.locator("#catalog .column")).to_have_count(80)
    assert page.locator("#catalog").evaluate("tree => tree.scrollTop") == 900


def test_completion_offers_functions_and_early_columns_and_fits_a_phone(page):
    choices, size = page.locator("#completions code"), page.viewport_size
    page.fill("#sql", "SELECT n FROM numbers; SELECT ")
    page.keyboard.type("page")
    expect(choices).to_have_text(["pages"])
    page.set_viewport_size({"width": 360, "height": 640})
    page.fill("#sql", "SELECT 1, 2, 3, 4, 5, 6, ")
    page.keyboard.type("regexp_rep")
    expect(choices).to_have_text(["regexp_replace("])
    menu = page.locator("#completions").bounding_box()
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert 0 <= menu["x"] <= menu["x"] + menu["width"] <= width == 360


def test_schedules_are_listed_with_their_last_run_and_can_be_disabled(page, service):
    run(page, "CREATE SCHEDULED QUERY nightly CRON '0 3 1 1 *' AS TRUNCATE TABLE gone")
    entry = page.locator("#schedules li")
    expect(entry).to_contain_text("Next:")
    entry.get_by_text("Disable").click()
    expect(entry).to_contain_text("Disabled")
    entry.get_by_text("Run now").click()
    expect(page.locator("#history li[data-state=finished]", has_text="EXECUTE")).to_be_visible()
    runner = Runner(service.warehouse, {}, lambda _: nullcontext(1 << 28))
    with closing(Scheduler(runner)) as scheduler:
        scheduler.run_due()
    expect(entry).to_contain_text("SemanticError")
    entry.get_by_text("nightly").click()
    expect(cells(page)).to_contain_text(["FAILED", "execute"])
