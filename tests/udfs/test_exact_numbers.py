"""The vectorized numeric kernels against plain Python, on seeded columns."""

import decimal
import math
import random
import struct
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest

from warre.core.settings import Settings
from warre.core.types.data_types import BIGINT, DOUBLE, INT, STRING, DecimalType, polars_type
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.lowering import Lowering
from warre.sql.expr.nodes import Column, Literal
from warre.udfs.binding import FunctionContext

BUILDER = ExpressionBuilder(
    FunctionContext(Settings({"warre.overflow": "hive"}), "", datetime.fromtimestamp(0, UTC))
)
EXACT = decimal.Context(prec=200, rounding=decimal.ROUND_HALF_UP)
OPERATORS = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "/": lambda a, b: EXACT.divide(a, b) if b else None,
    "%": lambda a, b: EXACT.remainder(a, b) if b else None,
}


def computed(expr, columns):
    data = [pl.Series(c.key, values, polars_type(c.type)) for c, values in columns.items()]
    lowering = Lowering(pl.LazyFrame(data))
    value = lowering.column(expr)
    result = lowering.frame().select(value).collect(engine="streaming").to_series()
    assert result.dtype == polars_type(expr.type)
    return result.to_list()


def any_decimal_type(rng):
    precision = rng.choice([1, 5, 15, 19, 30, 37, 38, 38])
    return DecimalType(precision, rng.choice([0, precision, rng.randint(0, precision)]))


def decimals(rng, data_type):
    """Half of the columns are small enough for the quick kernels, and half reach the limits."""
    most = rng.choice([min(data_type.precision, 8), data_type.precision])
    units = [rng.randrange(10 ** rng.randint(0, most)) for _ in range(30)]
    units += [0, 10**most - 1, 5 * 10 ** rng.randrange(most)]
    return [Decimal(rng.choice([-1, 1]) * n).scaleb(-data_type.scale, EXACT) for n in units]


def fitted(value, data_type):
    if value is None:
        return None
    rounded = EXACT.quantize(value, Decimal(1).scaleb(-data_type.scale))
    return rounded if rounded.copy_abs() < 10 ** (data_type.precision - data_type.scale) else None


@pytest.mark.parametrize("name", OPERATORS)
def test_decimal_operators_are_exact(name):
    rng = random.Random(name)
    for _ in range(25):
        a, b = Column("a", any_decimal_type(rng)), Column("b", any_decimal_type(rng))
        columns = {a: decimals(rng, a.type), b: decimals(rng, b.type)}
        rng.shuffle(columns[b])
        call = BUILDER.call(name, [a, b])
        expected = [fitted(v, call.type) for v in map(OPERATORS[name], *columns.values())]
        assert computed(call, columns) == expected, (a.type, b.type)


@pytest.mark.parametrize("through_text", [False, True])
def test_decimal_casts_round_half_up(through_text):
    rng = random.Random(1)
    for _ in range(25):
        a, target = Column("a", any_decimal_type(rng)), any_decimal_type(rng)
        values = decimals(rng, a.type)
        cast = BUILDER.cast(BUILDER.cast(a, STRING) if through_text else a, target)
        assert computed(cast, {a: values}) == [fitted(v, target) for v in values], (a.type, target)


ROUNDINGS = [("round", decimal.ROUND_HALF_UP), ("bround", decimal.ROUND_HALF_EVEN)]


@pytest.mark.parametrize(("name", "mode"), ROUNDINGS)
def test_decimals_round_to_any_place(name, mode):
    rng = random.Random(name)
    for _ in range(25):
        a, places = Column("a", any_decimal_type(rng)), rng.choice([0, 1, rng.randint(-45, 45)])
        values = decimals(rng, a.type)
        call = BUILDER.call(name, [a, Literal(places, INT)])
        rounded = [v.quantize(Decimal(1).scaleb(-places), mode, EXACT) for v in values]
        expected = [fitted(v, call.type) for v in rounded]
        assert computed(call, {a: values}) == expected, (a.type, places)


@pytest.mark.parametrize(("name", "mode"), ROUNDINGS)
@pytest.mark.parametrize("places", [-30, -2, 0, 1, 2, 6, 12, 25])
def test_doubles_round_as_the_decimals_that_they_print_as(name, mode, places):
    rng = random.Random(places)
    halves = [
        float(f"{rng.randint(-1, 1) * rng.randrange(10 ** rng.randint(0, 17))}.5e{-places}")
        for _ in range(300)
    ]
    values = [math.nextafter(v, toward) for v in halves for toward in (-math.inf, v, math.inf)]
    step = Decimal(1).scaleb(-places)
    expected = [float(Decimal(repr(v)).quantize(step, mode, EXACT)) for v in values]
    a = Column("a", DOUBLE)
    assert computed(BUILDER.call(name, [a, Literal(places, INT)]), {a: values}) == expected


@pytest.mark.parametrize("rows", [1, 2, 1000])
def test_division_by_a_constant_is_correctly_rounded(rows):
    a, values = Column("a", INT), range(3, 3 + rows)
    quotient = BUILDER.call("/", [a, Literal(10, INT)])
    assert computed(quotient, {a: values}) == [value / 10 for value in values]


def test_every_double_reads_back_from_its_text():
    rng = random.Random(2)
    values = [v for v in struct.unpack("500d", rng.randbytes(4000)) if math.isfinite(v)]
    values += [rng.random() * 10.0 ** rng.randint(-6, 22) for _ in range(500)]
    a = Column("a", DOUBLE)
    texts = computed(BUILDER.cast(a, STRING), {a: values})
    assert list(map(float, texts)) == values
    assert ["E" in text for text in texts] == [not 1e-3 <= abs(v) < 1e7 for v in values]


def test_a_seeded_sequence_goes_on_across_batches():
    rows, state = 250_000, 7 ^ 0x5DEECE66D
    for _ in range(2 * rows):
        earlier, state = state, (state * 0x5DEECE66D + 11) % 2**48
    drawn = computed(BUILDER.call("rand", [Literal(7, BIGINT)]), {Column("a", INT): range(rows)})
    assert drawn[-1] == ((earlier >> 22 << 27) + (state >> 21)) / 2**53
