"""The paths that only a large column takes give the answers of the plain ones."""

import hashlib
import math
import random
from datetime import datetime, timedelta

import polars as pl
import pytest

from warre.core.frames.batch_kernels import map_distinct
from warre.core.frames.repeats import map_once
from warre.core.java.column_formats import format_numbers, printf_columns
from warre.core.java.date_patterns import print_moments
from warre.core.java.decimal_format import DecimalFormat
from warre.core.java.formatter import Operand, java_format
from warre.core.scanning.columns import hex_digests
from warre.core.types.data_types import (
    BIGINT,
    DATE,
    DOUBLE,
    FLOAT,
    INSTANT,
    TIMESTAMP,
    DecimalType,
    polars_type,
)
from warre.core.values import time_parsing
from warre.core.values.text_forms import plain_text
from warre.core.values.time_text import timestamp_text


def test_a_kernel_is_given_each_repeated_row_once():
    texts, numbers = pl.Series(["a", None, "b"] * 2000), pl.Series([1, 2] * 3000)
    heights = []

    def kernel(texts, numbers):
        heights.append(len(texts))
        return texts.fill_null("-") + numbers.cast(pl.String)

    assert map_once(kernel, texts, numbers).to_list() == ["a1", "-2", "b1", "a2", "-1", "b2"] * 1000
    assert heights == [6]


def test_the_two_zeros_are_not_repeats():
    signs = map_distinct(
        lambda x: math.copysign(1, x), [pl.Series([0.0, -0.0, None] * 999)], pl.Float64()
    )
    assert signs.to_list() == [1, -1, None] * 999


@pytest.mark.parametrize("values", [[True, None], [b"a", b""], [timedelta(1)], [[1], [2]], [None]])
def test_repeats_of_any_type(values):
    column = pl.Series(values * 999)
    assert map_once(lambda same: same, column).equals(column)


@pytest.mark.parametrize("name", ["md5", "sha1", "sha224", "sha256"])
def test_digests_of_every_length(name):
    chance = random.Random(1)
    values = [None, *map(chance.randbytes, chance.sample(range(300), 300)), b"", None, b"a"]
    expected = [None if data is None else hashlib.new(name, data).hexdigest() for data in values]
    assert hex_digests(name, pl.Series(values)).to_list() == expected
    assert hex_digests(name, pl.Series(values)[7:20]).to_list() == expected[7:20]
    assert hex_digests(name, pl.Series([b"", None])).to_list() == expected[-3:-1]


@pytest.mark.parametrize("days", [2, 40_000])
def test_times_are_printed_piece_by_piece(days):
    chance, start = random.Random(2), datetime(1969, 12, 31)
    moments = [start + timedelta(chance.uniform(-days, days)) for _ in range(5000)]
    printed = print_moments(
        pl.lit(pl.Series([*moments, None])), "'on' EEE d/MM/yyyy hh:mm:ss.SSS a"
    )
    expected = [
        f"on {m:%a} {m.day}/{m:%m/%Y %I:%M:%S}.{m.microsecond // 1000:03} {m:%p}" for m in moments
    ]
    assert pl.select(printed).to_series().to_list() == [*expected, None]
    hours = pl.select(print_moments(pl.lit(pl.Series(moments)), "HH yyyy-MM-dd")).to_series()
    assert hours.to_list() == [f"{moment:%H %Y-%m-%d}" for moment in moments]


@pytest.mark.parametrize("target", [DATE, TIMESTAMP, INSTANT])
@pytest.mark.parametrize(
    "usual", ["2024-03-10 02:30:00", "2024-11-03T01:30:00.123456789Z", "2024-01-01T00:00:00+05:30"]
)
def test_the_kernel_reads_times_as_the_parser_does(monkeypatch, target, usual):
    odd = [
        "",
        None,
        "2023-02-29" + usual[10:],
        "0000" + usual[4:],
        usual[:10],
        usual[:19],
        usual[:19] + "Z",
        usual[:11] + "24:00:00",
        usual[:17] + "60" + usual[19:],
        usual + " ",
        "null",
    ]

    def parsed(is_scanned):
        monkeypatch.setattr(time_parsing, "is_worth_scanning", lambda *_: is_scanned)
        columns = (pl.lit(pl.Series([usual, text, usual])) for text in odd)
        times = (time_parsing.parse_time(texts, target, "US/Pacific") for texts in columns)
        return [pl.select(each.to_physical()).to_series().to_list() for each in times]

    assert parsed(True) == parsed(False)


@pytest.mark.parametrize("unit", [1, 1000, 10**6, 10**12, 10**15])
def test_many_times_print_as_a_few_do(unit):
    chance = random.Random(3)
    counts = [None, 0, *(chance.randint(-9000, 9000) * unit for _ in range(5000))]
    moments = pl.Series(counts).cast(pl.Datetime("us")).to_frame()
    text = timestamp_text(pl.first())
    by_few = pl.concat(few.select(text) for few in moments.iter_slices(1000))
    assert moments.select(text).equals(by_few)


def numbers_of(data_type):
    chance = random.Random(5)
    ties = [round(chance.uniform(-99, 99), chance.randrange(5)) for _ in range(300)]
    spread = [chance.uniform(-1, 1) * 10 ** chance.randint(-9, 18) for _ in range(300)]
    odd = [None, 0.0, -0.0, 0.5, 2.5, 1.005, -999.995, math.nan, -math.inf, 1e300]
    return pl.Series([*ties, *spread, *odd]).cast(polars_type(data_type), strict=False)


@pytest.mark.parametrize("data_type", [DOUBLE, FLOAT, DecimalType(30, 3), BIGINT])
def test_columns_print_as_javas_formatters_do(data_type):
    numbers = numbers_of(data_type)
    texts = pl.select(plain_text(pl.lit(numbers), data_type)).to_series()
    own = (
        ["%d", "%05d", "%-9d|", "%,d", "%,12d"]
        if data_type is BIGINT
        else ["%f", "%.0f", "%012.1f", "%,9.2f%%", "%-8.1f|"]
    )
    for template in ("<%s>", "%07s", "%-7s", *own):
        printed = pl.select(printf_columns(template, [pl.lit(numbers)], [data_type])).to_series()
        rows = map(Operand, numbers, texts)
        assert printed.to_list() == [java_format(template, [row]) for row in rows]
    for pattern in map(DecimalFormat.parse, ("#,##0.", "#,##0.00", "$0.000;($0)", "0." + "0" * 15)):
        printed = pl.select(format_numbers(pattern, pl.lit(numbers))).to_series()
        assert printed.to_list() == [None if n is None else pattern.format(n) for n in numbers]


@pytest.mark.parametrize(
    "call",
    [
        "regexp_extract(s, '(b)|é')",
        "regexp_replace(s, '[0-9]$', s)",
        "regexp_extract_all(s, '(?<=:)(.)')",
        "transform(array(s, 'x y'), each -> initcap(each))",
        "str_to_map(s)",
        "sentences(s)",
        "mask_show_last_n(s, 2)",
        "parse_url(s, 'QUERY', 'q')",
        "aes_decrypt(aes_encrypt(s, '1234567890123456'), '1234567890123456')",
        "add_months(s, length(s))",
    ],
)
def test_many_rows_give_what_a_few_do(con, call):
    texts = "array(NULL, '', 'a:1,b:É2. Ça va', 'http://a.b/?q=1', '2024-01-31', string(n))"
    rows = f"SELECT n, explode({texts}) AS s FROM (SELECT explode(sequence(1, 400)) AS n) t"
    con.sql(f"CREATE TABLE texts STORED AS ORC AS {rows}")
    many = con.sql(f"SELECT n, s, {call} FROM texts").fetchall()
    few = con.sql(f"SELECT n, s, {call} FROM texts WHERE n = 400").fetchall()
    assert len(few) == 6
    assert [row for row in many if row[0] == 400] == few


def test_str_to_map_drops_only_the_trailing_empty_entries_of_each_row(con):
    texts = "(VALUES ('a:1,,'), (',,'), (NULL), (''), (',b:2'), ('c,,d,')) t (s)"
    keys = con.sql(f"SELECT map_keys(str_to_map(s)) FROM {texts}").fetchall()
    assert keys == [(["a"],), ([],), ([],), ([""],), (["", "b"],), (["c", "", "d"],)]
