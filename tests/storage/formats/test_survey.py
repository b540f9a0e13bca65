"""Columns come from all of a table's text, or from a spread of it past the limit."""

import gzip
import json
import os
import random

import pytest

from warre.core.cancel_points import cancelled_by
from warre.core.context import Cancellation
from warre.core.errors import Cancelled
from warre.storage.formats.csv.inference import infer_csv
from warre.storage.formats.json.inference import infer_json
from warre.storage.formats.scanning import sieve
from warre.storage.formats.text import survey
from warre.storage.fs.filesystem import list_files

VALUES = [
    *(None, "", 0, -7, 12345, 2**63 - 1, 2**63, 10**40, 1.5, 0.125, 1e300, True, "x", "007", "NA"),
    *("2024-01-31", "2024-01-31 10:00:00", "2024-01-31T10:00:00Z", "13/01/2024", 'say "a,\nb"'),
]


@pytest.fixture
def sifting(monkeypatch):
    """Every block goes through the kernel."""
    monkeypatch.setattr(sieve, "_KEPT_WHOLE", 0)


def types(infer, folder):
    return {field.name: str(field.type) for field in infer(list_files(str(folder)), {}).columns}


def random_rows(seed, values):
    """Each column has one usual value and one rare one."""
    rng = random.Random(seed)
    columns = {f"c{place}": rng.sample(values, 2) for place in range(30)}
    return [{name: pair[rng.random() < 0.02] for name, pair in columns.items()} for _ in range(100)]


@pytest.mark.parametrize("seed", range(4))
def test_the_sieve_changes_no_json_type(tmp_path, monkeypatch, seed):
    nested = [*([value] for value in VALUES[:9]), *({"k": value} for value in VALUES[:9]), {}, []]
    rows = random_rows(seed, VALUES + nested)
    (tmp_path / "f").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    whole = types(infer_json, tmp_path)
    monkeypatch.setattr(sieve, "_KEPT_WHOLE", 0)
    assert types(infer_json, tmp_path) == whole


@pytest.mark.parametrize("seed", range(4))
def test_the_sieve_changes_no_csv_type(tmp_path, monkeypatch, seed):
    def cell(value):
        text = "" if value is None else str(value).replace('"', '""')
        return f'"{text}"' if '"' in text else text

    rows = random_rows(seed, VALUES)
    lines = [",".join(rows[0]), *(",".join(map(cell, row.values())) for row in rows)]
    (tmp_path / "f").write_text("\r\n".join(lines))
    whole = types(infer_csv, tmp_path)
    monkeypatch.setattr(sieve, "_KEPT_WHOLE", 0)
    assert types(infer_csv, tmp_path) == whole


def test_a_key_on_the_last_line_of_a_long_gzip_is_a_column(tmp_path):
    text = '{"level": "info", "n": 1}\n' * 100_000 + '{"severity": "error", "n": 0.5}\n'
    (tmp_path / "f.gz").write_bytes(gzip.compress(text.encode(), 1))
    assert types(infer_json, tmp_path) == {"level": "string", "n": "double", "severity": "string"}


def test_a_damaged_line_does_not_hide_its_keys(tmp_path, sifting):
    (tmp_path / "f").write_text('{"a": 1}\n{"b": 1, "c": "cut\n{"b": 1, "c": [\n{"b": 2}\n')
    assert types(infer_json, tmp_path) == {"a": "bigint", "b": "bigint"}


def test_an_object_of_ever_new_keys_is_a_map(tmp_path, sifting):
    lines = [f'{{"by_user": {{"u{n}": {n}}}}}\n' for n in range(1000)]
    (tmp_path / "f").write_text("".join([*lines, '{"by_user": {"last": 0.5}}\n']))
    assert types(infer_json, tmp_path) == {"by_user": "map<string,double>"}


def test_every_file_counts(tmp_path):
    for number in range(200):
        (tmp_path / f"{number:03}.csv").write_text(f"id,{'odd' if number == 1 else 'n'}\n1,2\n")
    assert types(infer_csv, tmp_path) == {"id": "bigint", "n": "bigint", "odd": "bigint"}


def test_past_the_limit_the_end_of_the_newest_file_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SURVEYED_SIZE", 4000)
    usual = '{"a": 1}\n' * 2000
    (tmp_path / "old").write_text('{"first": 1}\n' + usual)
    (tmp_path / "new").write_text(usual + '{"unread": 1}\n' + usual + '{"last": 1}\n')
    os.utime(tmp_path / "old", (0, 0))
    assert set(types(infer_json, tmp_path)) == {"a", "first", "last"}


@pytest.mark.parametrize("infer", [infer_json, infer_csv])
def test_inference_can_be_cancelled(tmp_path, infer):
    (tmp_path / "f").write_text("1\n")
    cancellation = Cancellation()
    cancellation.cancel()
    with cancelled_by(cancellation.check), pytest.raises(Cancelled):
        infer(list_files(str(tmp_path)), {})
