"""Charts, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from support.console_page import run, show

NOTE_TEXTS = """() => {
  window.texts = [];
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
    texts.push(text);
    fillText.call(this, text, ...place);
  };
}"""

IS_COLOURED = """(share) => {
  const canvas = document.querySelector("#chart canvas");
  const { offsetLeft, offsetWidth } = document.querySelector("#chart .u-over");
  const x = offsetLeft + share * offsetWidth;
  const { data } = canvas.getContext("2d").getImageData(x, 0, 1, canvas.height);
  return data.some((red, at) => at % 4 === 0 && red - data[at + 2] > 100);
}"""


def chart_of(page, names, rows):
    run(page, f"SELECT * FROM (VALUES {', '.join(map(repr, rows))}) t ({names})")
    expect(page.locator("#result tbody tr")).to_have_count(len(rows))
    show(page, "Chart")
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")


def expect_at(page, share, values):
    """What the legend says when the pointer is this far across."""
    area = page.locator("#chart .u-over")
    area.hover(position={"x": share * area.bounding_box()["width"], "y": 20})
    expect(page.locator("#chart .u-value")).to_have_text(values)


def test_points_stand_at_their_times_and_a_gap_breaks_the_line(page):
    page.evaluate(NOTE_TEXTS)
    hours = [9, 0, 10, 2, 1]
    chart_of(page, "hour, hits", [(f"2024-03-10 {hour:02}:00:00", 100 + hour) for hour in hours])
    expect_at(page, 0.2, ["2024-03-10 02:00:00", "102"])
    expect_at(page, 0.5, ["2024-03-10 02:00:00", "102"])
    expect_at(page, 0.9, ["2024-03-10 09:00:00", "109"])
    assert [page.evaluate(IS_COLOURED, at) for at in (0.15, 0.55, 0.95)] == [True, False, True]
    # The browser's own zone has no 02:00 on that day.
    assert {"2024-03-10", "02:00", "06:00"} <= set(page.evaluate("texts"))

    page.get_by_label("Kind of chart").select_option("Bars")
    page.wait_for_function(IS_COLOURED, arg=1.5 / 11)
    assert not page.evaluate(IS_COLOURED, 0.55)


def test_rows_that_share_a_time_make_a_line_each(page):
    rows = [("2024-03-01", 200, 90), ("2024-03-01", 404, 3), ("2024-03-02", 200, 95)]
    chart_of(page, "dt, status, hits", rows)
    expect(page.locator("#chart .u-label")).to_have_text(["dt", "hits (200)", "hits (404)"])
    expect_at(page, 0.1, ["2024-03-01", "90", "3"])
    expect_at(page, 0.9, ["2024-03-02", "95", ""])


def test_long_labels_are_whole(page):
    urls = [f"/shop/{'category/' * 30}item?id={n}" for n in (1, 2)]
    chart_of(page, "url, hits", [(urls[0], 3), (urls[1], 6)])
    labels = page.locator("#chart dt")
    expect(labels).to_have_text(urls)
    assert labels.evaluate_all("(all) => all.every((it) => it.scrollWidth <= it.clientWidth)")
    short, long = (bar.bounding_box()["width"] for bar in page.locator("#chart .mark").all())
    assert long == pytest.approx(2 * short, abs=1)
    assert long > 100
