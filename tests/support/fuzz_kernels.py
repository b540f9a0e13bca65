"""Gives the kernels badly damaged text. Run it with NUMBA_BOUNDSCHECK=1 and a number of rounds."""

import sys
from random import Random

from support.random_text import CASES
from support.scans import make_table
from warre.storage.formats.base import ParsedColumns
from warre.storage.formats.registry import file_format
from warre.storage.formats.scanning.scan import Scan

_MARKS = b'\n\r"\\,:{}[] =-.0u\0\x01'


def blocks(case, random):
    """Each ends in mid-record, so that a kernel that runs on meets the end of its buffer."""
    sound = case.text(random, 12, damaged_share=0.2)
    for _ in range(25):
        data = bytearray(sound[: random.randrange(len(sound))])
        for _ in range(random.choice([0, 1, 3, 30])):
            at = random.choice([random.randint(0, len(data)), len(data)])
            mark = bytes([random.choice(_MARKS)]) * random.choice([1, 1, 2, 63, 64, 65, 300])
            data[at : at + random.randrange(3)] = mark
        yield bytes(data) + b"\n"


def main(rounds):
    taken = 0

    def without_exact_parsers(scan, values, from_texts, exactly):
        nonlocal taken
        taken += scan.frame({}).height
        from_texts(list(values))
        return ParsedColumns(0, 0, {}, {})

    Scan.merged = without_exact_parsers
    for case in CASES.values():
        table = make_table(".", case.columns, case.format, properties=case.properties)
        serde = file_format(table).serde
        for seed in range(rounds):
            for data in blocks(case, Random(seed)):
                serde.scan(data, range(len(case.columns)))
    print(taken)


if __name__ == "__main__":
    main(int(sys.argv[1]))
