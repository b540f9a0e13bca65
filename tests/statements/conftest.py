"""Collects each SQL file as one test for each set of settings."""

import pytest

from support.other_stores import STORES
from support.sql_files import Mismatch, read_steps

RUNS = {
    "default": {},
    "scattered": {
        "warre.split.size": "64",
        "mapreduce.job.reduces": "3",
        "hive.auto.convert.join": "false",
        "warre.memory": "1KB",
    },
    "unoptimized": {"warre.optimizer": "off", "warre.cache": "off", "warre.workers": "1"},
}


def pytest_collect_file(parent, file_path):
    return SqlFile.from_parent(parent, path=file_path) if file_path.suffix == ".sql" else None


class SqlFile(pytest.File):
    def collect(self):
        text = self.path.read_text(encoding="utf-8")
        for name in ["default"] if "-- settings: default only" in text else RUNS:
            yield pytest.Function.from_parent(self, name=name, callobj=self._test(text, RUNS[name]))
        for scheme in STORES if "{{bucket}}" in text and self.config.getoption("--servers") else ():
            run = pytest.Function.from_parent(
                self, name=scheme, callobj=self._test(text, {}, scheme)
            )
            run.add_marker("other_store")
            yield run

    def _test(self, text, settings, scheme="s3"):
        def test(session, warnings_given, tmp_path, monkeypatch, request):
            bucket = request.getfixturevalue("new_bucket")(scheme) if "{{bucket}}" in text else ""
            filled = text.replace("{{dir}}", str(tmp_path)).replace("{{bucket}}", bucket)
            monkeypatch.chdir(tmp_path)
            for key, value in settings.items():
                session.settings.set(key, value)
            try:
                for step in read_steps(filled):
                    step.run(session, warnings_given)
            except Mismatch as mismatch:
                report = f"{self.nodeid}:{mismatch.line}: {mismatch}"
                raise pytest.fail.Exception(report, pytrace=False) from None

        return test
