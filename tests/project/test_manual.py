"""The manual's examples run as written, and its links lead somewhere."""

import json
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from unittest.mock import ANY

import polars as pl
import pytest
from deltalake import write_deltalake

import warre
from support.fake_metastore import fake_metastore
from support.lakes import HiveLake, Storage
from warre.command.sample_log import write_sample_log
from warre.sql.parser.script import split_script
from warre.storage.formats.registry import TEXT

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}
BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
RUNNABLE = [page for page, text in PAGES.items() if re.search(r"(?m)^```(sql|python)$", text)]

# What the pages take for granted. The folders /data, /srv and /var/log are moved under the test's.
LOGS = ("srv/access-logs/access.log", "var/log/nginx/access.log", "var/log/apache2/access.log")
FILES = {
    "data/alb/2024/01/02/log": "GET /\n",
    "data/clicks/dt=2025-03-01/000000_0": "/\t3\n/buy\t4\n",
    "data/people/people.txt": "Maya,new|busy,trips:12\n",
    "data/readings/today.txt": "hive=34.5\n",
    "data/sales/march.csv": "item,price\nhoney,7.5\n",
    "var/log/app/events.json": '{"event": "start"}\n',
    "var/log/mail.log": "Mar  1 09:00:00 mx postfix/smtp[7]: 0123ABC: sent\n",
    "words.py": "import sys\nfor w in sys.stdin.read().split():\n    print(w, 1, sep='\\t')\n",
    "places.py": "def country(code: str) -> str:\n    return code\n",
    "names.txt": "",
}
ORDERS = ("honey", "north"), ("wax", "south")
METASTORE = "thrift://metastore:9083"
HITS = """CREATE TABLE hits (url STRING, path STRING, status INT, bytes INT, dt STRING)
    PARTITIONED BY (day DATE);
    INSERT INTO hits VALUES ('/a/b', '/a/b', 404, 9, '2015-05-19', '2023-06-01');"""
BOOK = "CREATE TABLE book AS SELECT 1 AS page, 'to be or not to be' AS line;"
WORDS = "CREATE TABLE words AS SELECT 1 AS page, 1 AS place, 'a' AS word;"
SETUP = {
    "docs/guide/speed.md": HITS,
    "docs/internals/write.md": HITS,
    "docs/reference/formats/text-files.md": "CREATE TABLE reports (r STRING) STORED AS TEXTFILE",
    "docs/reference/mapreduce.md": BOOK,
    "docs/reference/memory.md": HITS,
    "docs/reference/python-aggregates.md": BOOK + WORDS,
    "docs/reference/python-functions.md": f"{HITS} CREATE DATABASE geo",
    "docs/reference/statements.md": HITS,
    "docs/reference/variables.md": HITS,
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WARRE_WAREHOUSE", str(tmp_path / "warehouse"))
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in LOGS:
        write_sample_log(tmp_path / name, 50)
    pl.DataFrame({"n": [1]}).write_parquet(tmp_path / "exports/events/a.parquet", mkdir=True)
    return tmp_path


@pytest.fixture
def metastore_url(home):
    """It stands in for METASTORE, and has the table `web.clicks`."""
    tabs = replace(TEXT, properties={"field.delim": "\t"})
    clicks = Storage("url string; n int", home / "data/clicks/dt=2025-03-01", tabs)
    with fake_metastore() as metastore:
        lake = HiveLake(metastore.url, "web")
        lake.add_table("clicks", clicks, "dt string")
        lake.add_partitions("clicks", {("2025-03-01",): clicks})
        yield metastore.url


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples(page, con, home, metastore_url, capsys):
    """A warning, such as one of unreadable lines, fails the test too."""
    for item, shop in ORDERS if page.endswith("delta.md") else ():
        rows = pl.DataFrame({"item": [item], "shop": [shop]}).to_arrow()
        write_deltalake(home / "data/orders", rows, mode="append", partition_by=["shop"])
    con.sql(SETUP.get(page, ""))
    names = {
        "__name__": "__main__",
        "con": con,
        "warre": warre,
        "pl": pl,
        "json": json,
        "Path": Path,
    }
    output = None
    for kind, text in BLOCK.findall(PAGES[page]):
        code = re.sub(r"""(?<=['"])(?=/(?:data|srv|var/log)/)""", str(home), text)
        code = code.replace(METASTORE, metastore_url)
        if kind == "sql":
            for statement in split_script(code, con.session.dialect):
                rows = con.sql(statement.text).fetchall()
            output = "\n".join(" ".join(map(printed, row)) for row in rows)
        elif kind == "python":
            if file := re.match(r"# (\w+\.py)\n", code):
                (home / file[1]).write_text(code)
            exec(code, names)
            output = capsys.readouterr().out
        elif kind.startswith("text file /"):
            path = home / kind.removeprefix("text file /")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        elif kind == "text result":
            assert cells(output) == cells(text)


def printed(value):
    """A value as the command prints it, which leaves out an instant's offset."""
    if value is None:
        return "NULL"
    return str(value.replace(tzinfo=None) if isinstance(value, datetime) else value)


def cells(text):
    return [[ANY if word == "..." else word for word in line.split()] for line in text.splitlines()]


def links(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", PAGES[page]))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield ((ROOT / page).parent / target if target else ROOT / page).resolve(), anchor


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", path.read_text(encoding="utf-8")))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    broken = [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_an_index_lists_every_page():
    indexes = [page for page in PAGES if page.startswith("docs/") and page.endswith("README.md")]
    listed = {path for index in indexes for path, _ in links(index)}
    missing = [page for page in PAGES if (ROOT / page).resolve() not in listed]
    assert missing == ["README.md", "docs/README.md"]


@pytest.fixture(scope="module")
def sources():
    folders = ("benchmarks", "catalog", "core", "exec", "sql", "storage", "udfs", "warehouse")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    return {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in paths}


def test_pages_that_the_source_names_exist(sources):
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    missing = [
        f"{source}: {page}"
        for source, text in {**sources, "CHANGELOG.md": changelog}.items()
        for page in re.findall(r"\bdocs/[\w/-]+\.md", text)
        if page not in PAGES
    ]
    assert missing == []


def test_quoted_code_is_current(sources):
    stale = [
        f"{page}: {kind}"
        for page, text in PAGES.items()
        for kind, code in BLOCK.findall(text)
        if kind.startswith("python from ") and code not in sources[kind.split()[-1]]
    ]
    assert stale == []


def test_paths_and_code_names_in_the_internals_exist(sources):
    words = set(re.findall(r"\w+", " ".join(sources.values())))
    top_folders = {name.split("/")[0] for name in sources} | {"docs", "tests"}

    def exists(name):
        if "/" in name:
            return name.split("/")[0] not in top_folders or (ROOT / name).exists()
        return name.endswith((".py", ".toml")) or words.issuperset(name.split("."))

    missing = [
        f"{page}: {name}"
        for page, text in PAGES.items()
        if page.startswith("docs/internals/")
        for name in re.findall(r"`(\w[\w./]*)`", BLOCK.sub("", text))
        if not exists(name)
    ]
    assert missing == []
