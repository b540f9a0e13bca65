"""The kernel that runs regular expressions finds the groups that Polars finds."""

from random import Random

import polars as pl
import pytest

from warre.core.scanning.blocks import Block
from warre.core.scanning.kernels import codes
from warre.storage.formats.logs.formats import FAMILIES, layout_of
from warre.storage.formats.scanning.patterns import scan_patterns
from warre.storage.formats.scanning.regex_program import compile_pattern

ATOMS = [
    "a",
    "b",
    " ",
    "ab",
    "é",
    ".",
    "[^ ]",
    "[ab]",
    "[^a]",
    r"\w",
    r"\S",
    "(?i:A)",
    r"(?:[^b ]|b.)",
]
COUNTS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}", "{0,2}?"]


def random_pattern(random, groups, depth=0):
    def piece():
        if random.random() < 0.08:
            return random.choice([r"\z", r"\b", r"\A"])
        if random.random() < 0.1:  # narrow parts in a row, whose shape the kernel learns
            return "".join(random.choices(["a?", "[ab]", "[a ]{1,2}", "b*", " ?", "(?:a|b )"], k=5))
        if depth == 2 or random.random() < 0.6:
            return random.choice(ATOMS) + random.choice(COUNTS)
        groups.append(name := f"g{len(groups)}")
        branches = [random_pattern(random, groups, depth + 1) for _ in range(random.randint(1, 2))]
        return f"(?P<{name}>{'|'.join(branches)}){random.choice(COUNTS[:9])}"

    return "".join(piece() for _ in range(random.randint(1, 3)))


def test_random_patterns_match_as_in_polars(long):
    random, taken = Random(0), 0
    lines = ["".join(random.choices("aaabb  Aé", k=random.randrange(9))) for _ in range(300)]
    lines += ["a" * 70 + " " + "b" * 70, "ab" * 50]
    block = Block.of("".join(f"{line}\n" for line in lines).encode(), 1)
    for _ in range(3000 if long else 300):
        groups = ["whole"]
        pattern = f"(?P<whole>{random_pattern(random, groups)})"
        pattern += random_pattern(random, groups) if random.random() < 0.3 else ""
        if not (found := scan_patterns(block, [pattern], groups)):
            continue
        scan, cells = found
        expected = pl.Series(lines).str.extract_groups(rf"\A{pattern}").struct.unnest()
        is_taken = scan.statuses == codes.TAKEN
        for group in groups:
            assert cells[group].texts().equals(expected[group].filter(is_taken)), pattern
        assert expected["whole"].filter(scan.statuses == codes.UNMATCHED).is_null().all(), pattern
        taken += is_taken.sum()
    assert taken > 10_000


@pytest.mark.parametrize(
    "format",
    [*["combined", "alb", "s3", "cloudfront", "syslog"], *FAMILIES["log4j"], *FAMILIES["python"]],
)
def test_the_kernel_can_run_each_layout(format):
    layout = layout_of(format, {})
    groups = tuple({field.group for field in layout.fields})
    for pattern in filter(None, [*layout.patterns, layout.record_start]):
        assert compile_pattern(pattern, groups)


def test_a_record_that_needs_endless_backtracking_is_left():
    block = Block.of(b"ab\n" + b"a" * 5000 + b"\n", 0)
    scan, _ = scan_patterns(block, ["a*a*a*a*a*b"], [])
    assert list(scan.statuses) == [codes.TAKEN, codes.LEFT]
