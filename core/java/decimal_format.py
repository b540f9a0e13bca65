"""java.text.DecimalFormat's patterns, such as `$#,##0.00`, with the US locale's symbols."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from decimal import Context, Decimal

from warre.core.errors import SemanticError

_EXACT = Context(prec=2000)  # more digits than any double has; it rounds half to even
_AFFIX = r"(?:'[^']*'|[^#0,.;'])*"
_PATTERN = re.compile(
    rf"(?P<prefix>{_AFFIX})(?P<whole>[#,]*[0,]*)(?:\.(?P<fraction>0*#*))?(?:E(?P<exponent>0+))?"
    rf"(?P<suffix>{_AFFIX})(?:;(?P<minus_prefix>{_AFFIX})[#0,.E]*(?P<minus_suffix>{_AFFIX}))?"
)
_QUOTED = re.compile(r"'([^']*)'")


@dataclass(frozen=True)
class DecimalFormat:
    positive: tuple[str, str]
    negative: tuple[str, str]
    whole_digits: tuple[int, int]  # the least and the most, which only an exponent heeds
    fraction_digits: tuple[int, int]
    exponent_digits: int
    group_size: int
    multiplier: int

    @classmethod
    def parse(cls, pattern: str) -> DecimalFormat:
        found = _PATTERN.fullmatch(pattern)
        if not found or found["whole"].endswith(","):
            raise SemanticError(f"{pattern!r} is not a number pattern such as '#,##0.00'")
        parts = found.groupdict("")
        whole, fraction = parts["whole"], parts["fraction"]
        positive = _unquoted(parts["prefix"]), _unquoted(parts["suffix"])
        negative = _unquoted(parts["minus_prefix"]), _unquoted(parts["minus_suffix"])
        if negative == positive or not any(negative):
            negative = "-" + positive[0], positive[1]
        least_whole, least_fraction = whole.count("0"), fraction.count("0")
        if found["fraction"] is not None and "0" not in whole + fraction:
            least_whole, least_fraction = (1, 0) if whole else (0, 1)
        symbols = _QUOTED.sub("", parts["prefix"] + parts["suffix"])
        return cls(
            positive,
            negative,
            (least_whole, len(whole.replace(",", ""))),
            (least_fraction, len(fraction)),
            len(parts["exponent"]),
            len(whole.rpartition(",")[2]) if "," in whole else 0,
            100 if "%" in symbols else 1000 if "‰" in symbols else 1,
        )

    def format(self, number: float | Decimal) -> str:
        if math.isnan(number):
            return "\ufffd"
        prefix, suffix = self.negative if math.copysign(1, number) < 0 else self.positive
        if isinstance(number, Decimal):
            size: float | Decimal = _EXACT.multiply(number.copy_abs(), self.multiplier)
        else:
            size = abs(number) * self.multiplier
        if math.isinf(size):
            return f"{prefix}∞{suffix}"
        return prefix + (self._scientific if self.exponent_digits else self._plain)(size) + suffix

    def _plain(self, size: float | Decimal) -> str:
        most = self.fraction_digits[1]
        shortest = Decimal(str(size))
        # Where digits are dropped, only the exact binary value tells whether a 5 is a tie.
        is_rounded = -int(shortest.as_tuple().exponent) > most
        return self._laid_out(f"{Decimal(size) if is_rounded else shortest:.{most}f}")

    def _laid_out(self, digits: str) -> str:
        whole, _, fraction = digits.partition(".")
        whole = whole.lstrip("0").zfill(self.whole_digits[0])
        fraction = fraction.rstrip("0").ljust(self.fraction_digits[0], "0")
        if self.group_size:
            whole = re.sub(rf"(?<=.)(?=(?:.{{{self.group_size}}})+$)", ",", whole)
        return f"{whole}.{fraction}" if fraction else whole or "0"

    def _scientific(self, size: float | Decimal) -> str:
        least, most = self.whole_digits
        rounded = Context(prec=max(most + self.fraction_digits[1], 1)).create_decimal(Decimal(size))
        if not rounded:
            exponent = 0
        elif most > max(least, 1):  # engineering notation
            exponent = rounded.adjusted() // most * most
        else:
            exponent = rounded.adjusted() + 1 - least
        power = "-" * (exponent < 0) + str(abs(exponent)).zfill(self.exponent_digits)
        return self._laid_out(f"{_EXACT.scaleb(rounded, -exponent):f}") + f"E{power}"


def _unquoted(affix: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[1] or "'", affix)
