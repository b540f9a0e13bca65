"""A warehouse whose sessions are each on a machine of their own, as far as Warre can tell."""

import os
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import warre
from warre.locations import warehouse_address
from warre.storage.fs.filesystem import filesystem_of


@dataclass(frozen=True)
class SharedWarehouse:
    home: str
    url: str
    machines: Path
    environment: dict = field(default_factory=lambda: dict(os.environ), repr=False)

    @property
    def address(self):
        return warehouse_address(self.home, self.url)

    @contextmanager
    def new_machine(self):
        """What is opened or started inside shares no local state with anything before it."""
        with patch.dict(os.environ, XDG_STATE_HOME=str(self.machines / uuid.uuid4().hex)):
            yield

    def connect(self):
        os.environ.update({k: v for k, v in self.environment.items() if k.startswith("AWS_")})
        with self.new_machine():
            return warre.connect(self.home, metastore=self.url)

    def run(self, script):
        """The rows of the last statement, in order."""
        with self.connect() as con:
            return sorted(con.sql(script).to_polars().rows())

    def problems(self):
        with self.connect() as con:
            return list(con.session.store.problems(deep=True))

    def files(self):
        found = filesystem_of(self.home).walk(self.home)
        return {file.path.removeprefix(self.home): file for file in found if not file.is_folder}
