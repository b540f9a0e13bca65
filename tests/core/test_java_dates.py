from datetime import date, datetime

import polars as pl
import pytest

from warre.core.errors import SemanticError
from warre.core.java.date_parsing import parse_seconds
from warre.core.java.date_patterns import print_moments
from warre.core.values.time_zones import java_zone

LOG = "dd/MMM/yyyy:HH:mm:ss Z"
PLAIN = "yyyy-MM-dd HH:mm:ss"


def parsed(texts, pattern, zone="UTC"):
    seconds = parse_seconds(pl.first(), pattern, java_zone(zone), date(2025, 6, 1))
    return pl.Series(texts, dtype=pl.String).to_frame().select(seconds).to_series().to_list()


@pytest.mark.parametrize(
    ("text", "pattern", "seconds"),
    [
        ("10/Oct/2000:13:55:36 -0730", LOG, 971213136),
        ("10/october/2000:13:55:36 PDT and more", LOG, 971211336),
        ("2020-02-30 24:00:60", PLAIN, 1583107260),
        ("0000-00-00 00:00:00", PLAIN, -62170156800),
        ("2020-01-05", PLAIN, None),
        ("2020-01-05", "yyyyMMdd", 1575158400),
        ("202011", "yyyyMMdd", None),
        (" 2020- 1-5x", "yyyy-MM-dd", 1578182400),
        ("2020-03-05", "YYYY-MM-dd", 1577577600),
        ("2020 10", "yyyy ww", 1583020800),
        ("2020 060", "yyyy DDD", 1582934400),
        ("Tue 2020", "EEE yyyy", 1578355200),
        ("2020 +07:00", "yyyy Z", None),
        ("2020 +2400", "yyyy Z", None),
        ("2020 GMT+7:00", "yyyy Z", 1577811600),
        ("2020T+07:00", "yyyy'T'XXX", 1577811600),
        ("2020 -01", "yyyy X", 1577840400),
        ("12:30 am", "hh:mm a", 1800),
        ("13:30 pm", "hh:mm a", 91800),
        ("1.123456", "s.SSSSSS", 124),
        ("70", "yy", 0),
        ("20", "yy", 1577836800),
        ("99999999999", "yyyy", None),
    ],
)
def test_reading_is_lenient(text, pattern, seconds):
    assert parsed([text, None], pattern) == [seconds, None]


def test_tidy_and_untidy_texts_mix_in_runs():
    texts = [None] * 3 + ["1970-01-01 00:00:01"] * 3 + ["1970-1-1 0:0:2"] * 3 + ["x"]
    assert parsed(texts, PLAIN) == [None] * 3 + [1] * 3 + [2] * 3 + [None]


@pytest.mark.parametrize("tail", ["", " "], ids=["strict", "lenient"])
def test_times_that_clocks_skip_or_repeat(tail):
    texts = [f"2021-03-14 02:30:00{tail}", f"2021-11-07 01:30:00{tail}"]
    assert parsed(texts, PLAIN, "America/New_York") == [1615707000, 1636266600]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (LOG, "29/Dec/2019:16:05:06 -0800"),
        ("EEEE MMMM d, yy G", "Sunday December 29, 19 AD"),
        ("YYYY w W F u D", "2020 1 5 5 7 363"),
        ("h K k a SSSS", "4 4 16 PM 0007"),
        ("z X XXX", "PST -08 -08:00"),
        ("'o''clock' ''", "o'clock '"),
        ("", ""),
    ],
)
def test_printing(pattern, text):
    moments = pl.Series([datetime(2019, 12, 30, 0, 5, 6, 7000), None]).to_frame()
    printed = moments.select(print_moments(pl.first(), pattern, java_zone("PST")))
    assert printed.to_series().to_list() == [text, None]


@pytest.mark.parametrize(
    "text", ["1500-02-29 01:00:00", "1582-10-04 00:00:00", "0001-01-01 00:00:00"]
)
def test_julian_dates_come_back_as_they_were_read(text):
    moment = pl.lit(parsed([text], PLAIN)[0] * 10**6).cast(pl.Datetime("us"))
    assert pl.select(print_moments(moment, PLAIN, hybrid=True)).item() == text


@pytest.mark.parametrize("pattern", ["yyyy-MM-ddTHH", "'open", "XXXX"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(SemanticError, match="the date pattern"):
        parsed(["x"], pattern)
