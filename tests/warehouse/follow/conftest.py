import gzip
import shutil

import pytest


class Log:
    """A log of lines such as `7,b`, and what logrotate does to it."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.path = folder, folder / "app.log"
        self.path.touch()
        self.numbers = []  # of the lines that are whole
        self._rest = ""

    def write(self, count=1):
        self.finish_line()
        for _ in range(count):
            self.start_line()
            self.finish_line()

    def start_line(self):
        self.finish_line()
        number = 1000 + len(self.numbers)
        line = f"{number},{'abc'[number % 3]}\n"
        self._append(line[:2])
        self._rest = line[2:]

    def finish_line(self):
        if self._rest:
            self._append(self._rest)
            self._rest = ""
            self.numbers.append(1000 + len(self.numbers))

    def rename(self):
        self.path.rename(self._make_room())
        self.path.touch()

    def copytruncate(self):
        self.copy()
        self.path.write_bytes(b"")

    def copy(self):
        shutil.copy(self.path, self._make_room())

    def compress(self):
        for plain in self.folder.glob("app.log.*[0-9]"):
            packed = plain.with_name(f"{plain.name}.gz")
            packed.write_bytes(gzip.compress(plain.read_bytes()))
            shutil.copystat(plain, packed)
            plain.unlink()

    def _make_room(self):
        self.finish_line()
        rotated = {int(path.name.split(".")[2]): path for path in self.folder.glob("app.log.*")}
        for number, path in sorted(rotated.items(), reverse=True):
            path.rename(path.with_name(path.name.replace(f".{number}", f".{number + 1}")))
        return self.folder / "app.log.1"

    def _append(self, text):
        with self.path.open("a") as file:
            file.write(text)


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "logs [live]")


@pytest.fixture
def tables(session, log):
    """`folder` holds the log and its rotated files, and `file` is the log alone."""
    for name, location in [("folder", log.folder), ("file", log.path)]:
        session.execute(
            f"CREATE EXTERNAL TABLE {name} (n INT, k STRING) "
            f"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{location}'"
        )
