"""The shell's first words."""

from __future__ import annotations

from rich.console import Console

from warre import __version__
from warre.control_characters import visible
from warre.session import Session

_FIRST_STEPS = """\
  CREATE EXTERNAL TABLE access STORED AS LOG
    LOCATION '/var/log/nginx/access.log*';
  SELECT status, count(*) FROM access GROUP BY status;"""


def greet(console: Console, session: Session) -> None:
    console.print(f"Warre {__version__} on {visible(session.store.home)}", soft_wrap=True)
    console.print("End a statement with ;   Tab completes   .help lists commands", style="dim")
    metastore = session.catalog.metastore
    if not any(metastore.table_names(database.name) for database in metastore.databases()):
        console.print("\nThis warehouse has no tables yet. To query a log where it lies:\n")
        console.print(_FIRST_STEPS, style="cyan", soft_wrap=True)
        console.print("\nWarre finds its format and columns. For a tour, run: warre demo\n")
