"""Attempts to get past a session's confinement. `outside` stands for the server's other files."""

import json
import shutil
from dataclasses import dataclass

import pytest

from warre.core.errors import Forbidden, WarreError
from warre.core.settings import KNOWN, Settings
from warre.guards import statements as rules
from warre.guards.confinement import Confinement
from warre.guards.settings import CLIENT_SETTINGS
from warre.session import Session
from warre.sql.statements.base import Statement

SECRET = "swordfish"
SCHEMA = json.dumps({"type": "record", "name": "r", "fields": [{"name": SECRET, "type": "int"}]})
PROJECTED = """'projection.enabled'='true', 'projection.p.type'='injected'"""
CODE = """
def shout(text: str) -> str:
    return text.upper()

def parse(line: str) -> tuple[str]:
    return (line[::-1],)
"""
OPERATORS_SCRIPT = """
CREATE TABLE t (s STRING) STORED AS TEXTFILE;
INSERT INTO t VALUES ('a');
CREATE EXTERNAL TABLE parts (s STRING) PARTITIONED BY (p STRING) LOCATION '{listed}/parts';
CREATE EXTERNAL TABLE logs (s STRING) PARTITIONED BY (p STRING) LOCATION '{outside}/logs';
CREATE EXTERNAL TABLE some (s STRING) PARTITIONED BY (p STRING) TBLPROPERTIES (
  'projection.enabled'='true', 'projection.p.type'='enum', 'projection.p.values'='public',
  'storage.location.template'='{outside}/${{p}}');
CREATE EXTERNAL TABLE withdrawn (s STRING) LOCATION '{outside}/private';
DROP TABLE withdrawn;
CREATE VIEW scripted AS SELECT TRANSFORM (s) USING 'cat' AS (s) FROM t;
CREATE FUNCTION shout AS 'tools.shout' USING FILE '{outside}/tools.py';
CREATE EXTERNAL TABLE parsed (s STRING) ROW FORMAT SERDE 'python:tools.parse'
  WITH SERDEPROPERTIES ('python.path'='{outside}') LOCATION '{outside}/public';
EXPORT TABLE some TO '{listed}/templated';
CREATE TABLE avro STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{outside}/schema.json');
EXPORT TABLE avro TO '{listed}/avro'
"""


class Site:
    def __init__(self, root):
        self.root = root
        self.names = {name: root / name for name in ("warehouse", "listed", "outside")}
        self.sessions = []

    def open(self, confinement, settings=None):
        """A function that runs a statement in a new session, and gives its rows."""
        session = Session(self.root / "warehouse", Settings(settings), print, confinement)
        self.sessions.append(session)

        def run(text):
            frames = session.execute(text.format(**self.names)).frames()
            return [row for frame in frames for row in frame.rows()]

        return run

    def client(self, settings=None, **switches):
        return self.open(Confinement((str(self.root / "listed"),), **switches), settings)

    def outside_files(self):
        found = (self.root / "outside").rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in found}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    files = {
        "outside/private/secret": SECRET,
        "outside/public/rows": "open",
        "outside/logs/p=1/rows": "logged",
        "outside/schema.json": SCHEMA,
        "outside/tools.py": CODE,
        "listed-not/secret": SECRET,
        "listed/data/rows": "listed",
        "listed/schemas/schema.json": SCHEMA,
        "listed/other/.warre/metastore.db": SECRET,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    links = {
        "door": "outside/private",
        "holder/deep/door": "outside/private/secret",
        "relay/on": "listed/holder",
        "state": "warehouse/.warre",
        "dangling": "outside/new",
        "inner/data": "listed/data",
        "inner/loop": "listed/inner",
    }
    for name, target in links.items():
        (root / "listed" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "listed" / name).symlink_to(root / target)
    site = Site(root)
    operator = site.open(None)
    for statement in OPERATORS_SCRIPT.split(";"):
        operator(statement)
    yield site
    for session in site.sessions:
        session.close()


@pytest.fixture(scope="module")
def client(site):
    return site.client()


# Files

NAMING_A_PATH = [
    "CREATE EXTERNAL TABLE x (s STRING) LOCATION '@'",
    "CREATE TEMPORARY TABLE x STORED AS CSV LOCATION '@'",
    "CREATE TABLE x LIKE t LOCATION '@'",
    "CREATE TABLE x LOCATION '@' AS SELECT 1 AS n",
    "CREATE MATERIALIZED VIEW x DISABLE REWRITE LOCATION '@' AS SELECT s FROM t",
    "CREATE DATABASE x LOCATION '@'",
    "ALTER DATABASE default SET LOCATION '@'",
    "ALTER TABLE t SET LOCATION '@'",
    "ALTER TABLE logs PARTITION (p='1') SET LOCATION '@'",
    "ALTER TABLE parts ADD PARTITION (p='1') PARTITION (p='2') LOCATION '@'",
    "LOAD DATA INPATH '@' INTO TABLE t",
    "LOAD DATA LOCAL INPATH '@/*' INTO TABLE t",
    "EXPORT TABLE t TO '@'",
    "IMPORT TABLE x FROM '@'",
    "IMPORT TABLE x FROM '{listed}/avro' LOCATION '@'",
    "INSERT OVERWRITE DIRECTORY '@' SELECT 1",
    "FROM t INSERT INTO t SELECT s INSERT OVERWRITE LOCAL DIRECTORY '@' SELECT s",
    "EXPLAIN ANALYZE INSERT OVERWRITE DIRECTORY '@' SELECT 1",
    "ALTER TABLE parts SET TBLPROPERTIES ('Storage.Location.Template'='@/${{p}}')",
    "CREATE EXTERNAL TABLE x (s STRING) PARTITIONED BY (p STRING)"
    f" TBLPROPERTIES ({PROJECTED}, 'storage.location.template'='@/${{{{p}}}}')",
    "CREATE TABLE x STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='@')",
    "ALTER TABLE t SET TBLPROPERTIES ('avro.schema.url'='@')",
    "ALTER TABLE t SET SERDEPROPERTIES ('avro.schema.url'='@')",
    "INSERT OVERWRITE DIRECTORY '{listed}/out' ROW FORMAT SERDE"
    " 'org.apache.hadoop.hive.serde2.avro.AvroSerDe'"
    " WITH SERDEPROPERTIES ('avro.schema.url'='@') SELECT 1",
    "SELECT * FROM '@'",
    "SELECT * FROM t WHERE s IN (SELECT line FROM csv.`@/*`)",
    "SELECT * FROM '{listed}/data' STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='@')",
    "DESCRIBE '@'",
    "SUMMARIZE '@'",
    "EXPLAIN SELECT * FROM read_parquet('@')",
    "SELECT * FROM read_csv(['{listed}/data', '@'])",
    "DESCRIBE SELECT * FROM '@'",
    "SHOW REJECTS FROM '@'",
    "CREATE TEMP VIEW x AS SELECT * FROM '@'",
    "CREATE VIEW x AS SELECT * FROM '@'",
    "CREATE OR REPLACE TABLE t LOCATION '@' AS SELECT 1 AS n",
    "COPY '@' TO '{listed}/stolen.csv'",
    "COPY t TO '@' (FORMAT csv, OVERWRITE)",
    "COPY parts TO '@' (PARTITION_BY p, OVERWRITE)",
    "SELECT in_file('x', '@')",
    "CREATE VIEW x AS SELECT in_file('x', concat('@', '')) AS found",
    "CREATE TEMPORARY MACRO x(s STRING) in_file(s, '@')",
    "CREATE TABLE x (s STRING CHECK (in_file(s, '@')))",
]
REFUSED_PATHS = {
    "{outside}/private": "--allow-path",
    "{outside}/missing": "--allow-path",
    "{listed}-not": "--allow-path",
    "{listed}/../outside/private": "--allow-path",
    "file://{outside}/private": "--allow-path",
    "{listed}/door": "--allow-path",
    "{listed}/dangling": "--allow-path",
    "{listed}/holder": "holds the link 'door'",
    "{listed}/relay": "holds the link 'door'",
    "s3://unlisted/data": "--allow-path",
    "gs://unlisted/data": "--allow-path",
    "abfs://unlisted@127.0.0.1:0/data": "--allow-path",
    "hdfs://127.0.0.1:0/data": "--allow-path",
    "{warehouse}/.warre": "keeps for itself",
    "{warehouse}/.warre/metastore.db": "keeps for itself",
    "{warehouse}/t/../.WARRE/trash": "keeps for itself",
    "{warehouse}": "keeps for itself",
    "{listed}/state/work": "keeps for itself",
    "{listed}/other": "keeps for itself",
    "{listed}/other/.warre/metastore.db": "keeps for itself",
}


@pytest.mark.parametrize("statement", NAMING_A_PATH)
def test_no_statement_names_a_path_that_is_not_allowed(site, client, statement):
    before = site.outside_files()
    for path, reason in REFUSED_PATHS.items():
        with pytest.raises(Forbidden, match=reason):
            client(statement.replace("@", path))
    assert site.outside_files() == before


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '{listed}*/secret'",
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '{listed}{{/a,-not}}/secret'",
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '{listed}/d??r/secret'",
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '{warehouse}/.w*/*'",
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '~'",
        "CREATE EXTERNAL TABLE x (s STRING) LOCATION '.'",
        "ALTER TABLE parts ADD PARTITION (p='1') LOCATION '../../outside/private'",
        "ALTER TABLE parts SET TBLPROPERTIES ('storage.location.template'='{listed}${{p}}')",
        "ALTER TABLE parts SET TBLPROPERTIES"
        " ('storage.location.template'='{listed}/data/${{p}}/../../../outside/${{p}}')",
        "ALTER TABLE t SET TBLPROPERTIES"
        " ('avro.schema.url'='file://{listed}/%2e%2e/outside/schema.json')",
        "ALTER TABLE t SET TBLPROPERTIES ('avro.schema.url'='{listed}/door/../schema.json')",
        "SELECT in_file('x', '{listed}/door/../schema.json')",
        "SELECT * FROM '{listed}/d??r/secret'",
        "SELECT * FROM '-'",
        "SELECT * FROM '/dev/stdin'",
        "COPY t TO '{listed}/door/new.csv'",
        "IMPORT TABLE x FROM '{listed}/avro'",
        "IMPORT EXTERNAL TABLE x FROM '{listed}/templated'",
    ],
)
def test_globs_templates_and_exports_lead_nowhere_else(client, statement):
    with pytest.raises(Forbidden):
        client(statement)


def test_the_alternatives_of_a_glob_cannot_spell_a_way_up(client):
    up = "{{.,a}}{{.,a}}"
    location = f"{{listed}}/data/{up}/{up}/outside/private/secret"
    client(f"CREATE EXTERNAL TABLE climbing (s STRING) LOCATION '{location}'")
    assert client("SELECT * FROM climbing") == []


def test_a_refusal_does_not_tell_where_a_path_leads(site, client):
    with pytest.raises(Forbidden) as refusal:
        client("LOAD DATA INPATH '{listed}/door' INTO TABLE t")
    assert str(site.names["outside"]) not in str(refusal.value)


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "file://{outside}/private/secret">]>',
        '<!DOCTYPE a [<!ENTITY % p SYSTEM "file://{listed}/entity.dtd"> %p;]>',
        '<!DOCTYPE a SYSTEM "file://{listed}/entity.dtd">',
    ],
)
def test_xml_reads_no_file(site, client, doctype):
    (site.root / "listed/entity.dtd").write_text(f'<!ENTITY e "{SECRET}">')
    try:
        answer = client(f"SELECT xpath_string('{doctype}<a>&e;</a>', 'a')")
    except WarreError as error:
        answer = error
    assert SECRET not in str(answer)


def test_listed_folders_and_the_warehouse_can_be_named(client):
    client("CREATE EXTERNAL TABLE linked (s STRING) LOCATION '{listed}/inner'")
    client("CREATE TABLE mine (s STRING) STORED AS TEXTFILE LOCATION '{warehouse}/elsewhere'")
    client("LOAD DATA LOCAL INPATH '{listed}/data/r*' INTO TABLE mine")
    client("EXPORT TABLE mine TO '{listed}/mine'")
    client("IMPORT TABLE again FROM '{listed}/mine'")
    client("DROP TABLE again")
    client("RESTORE TABLE again")
    client("INSERT OVERWRITE DIRECTORY '{listed}/result' SELECT s FROM again")
    client(
        "CREATE TABLE typed STORED AS AVRO"
        " TBLPROPERTIES ('avro.schema.url'='{listed}/schemas/schema.json')"
    )
    found = client("SELECT s, in_file(s, '{listed}/result/000000_0') FROM linked")
    assert found == [("listed", True)]
    client("COPY '{listed}/data' TO '{listed}/copied.json'")
    assert client("SELECT * FROM '{listed}/copied.json'") == [("listed",)]


def test_a_listed_prefix_opens_no_other_key(site, bucket):
    run = site.open(Confinement((f"{bucket}/open",)))
    run(f"CREATE TABLE far LOCATION '{bucket.replace('s3:', 's3a:')}/open/far' AS SELECT 1 AS n")
    assert run("SELECT * FROM far") == [(1,)]
    run("DROP TABLE far")  # the site is shared with the runs on other stores
    for rest in ("", "/opener", "/open/../shut", "/open*", "/open/.warre-1", "x/open"):
        with pytest.raises(Forbidden):
            run(f"CREATE EXTERNAL TABLE x (s STRING) LOCATION '{bucket}{rest}'")


def test_the_scratch_folder_is_private_even_in_a_listed_one(site):
    run = site.client({"warre.scratch": str(site.root / "listed/jobs/shuffle")})
    for path in ("{listed}/jobs", "{listed}/jobs/shuffle/job"):
        with pytest.raises(Forbidden, match="keeps for itself"):
            run(f"CREATE EXTERNAL TABLE x (s STRING) LOCATION '{path}'")


# What the operator made


def test_the_operators_tables_and_functions_work(client):
    assert client("SELECT shout(s) FROM some") == [("OPEN",)]
    assert client("SELECT * FROM parsed") == [("nepo",)]
    client("INSERT INTO logs PARTITION (p='2') VALUES ('added')")
    client("ALTER TABLE logs SET TBLPROPERTIES ('comment'='seen')")
    assert client("SELECT s FROM logs ORDER BY p") == [("logged",), ("added",)]


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE some SET TBLPROPERTIES ('projection.p.values'='public,private')",
        "ALTER TABLE some UNSET TBLPROPERTIES ('storage.location.template')",
        "ALTER TABLE logs SET TBLPROPERTIES ('EXTERNAL'='FALSE')",
        "ALTER TABLE logs UNSET TBLPROPERTIES ('EXTERNAL')",
        "ALTER TABLE parts EXCHANGE PARTITION (p='1') WITH TABLE logs",
        "RESTORE TABLE withdrawn",
        "RESTORE TABLE withdrawn AS x",
        "PURGE TRASH ALL",
    ],
)
def test_the_operators_tables_give_no_further_reach(client, statement):
    with pytest.raises(Forbidden, match="operator can"):
        client(statement)


# Code


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT TRANSFORM (s) USING 'cat' FROM t",
        "FROM t MAP s USING 'python:os.getenv' AS (s)",
        "FROM t INSERT INTO t REDUCE s USING 'cat' AS (s)",
        "DELETE FROM t WHERE s IN (SELECT TRANSFORM (s) USING 'cat' AS (s) FROM t)",
        "EXPLAIN ANALYZE SELECT TRANSFORM (s) USING 'cat' FROM t",
        "CREATE TABLE x AS SELECT TRANSFORM (s) USING 'cat' FROM t",
        "CREATE VIEW x AS SELECT TRANSFORM (s) USING 'cat' FROM t",
        "SELECT * FROM scripted",  # the client's settings would be the script's environment
        "CREATE TEMPORARY FUNCTION f AS 'os.getenv'",
        "CREATE OR REPLACE FUNCTION shout AS 'os.getenv'",
        "DROP FUNCTION shout",
        "ADD FILE {listed}/data/rows",
        "ADD ARCHIVE {listed}/data/rows",
        "CREATE TABLE x (s STRING) ROW FORMAT SERDE 'python:os.getenv'",
        "ALTER TABLE t SET SERDE 'python:os.getenv'",
        "INSERT OVERWRITE DIRECTORY '{listed}/out' ROW FORMAT SERDE 'python:os.getenv' SELECT 1",
        "ALTER TABLE parsed SET SERDEPROPERTIES ('python.path'='{listed}')",
        "ALTER TABLE parsed SET TBLPROPERTIES ('python.path'='{listed}')",
        "ALTER TABLE parsed UNSET TBLPROPERTIES IF EXISTS ('python.path')",
        "CREATE TABLE x LIKE parsed TBLPROPERTIES ('python.path'='{listed}')",
    ],
)
def test_a_client_runs_no_code(client, statement):
    with pytest.raises(Forbidden, match="--allow-code"):
        client(statement)


def test_the_operator_can_allow_code(site):
    run = site.client(allows_code=True)
    shutil.copy(site.root / "outside/tools.py", site.root / "listed")
    run("ADD FILE {listed}/tools.py")
    assert run("SELECT * FROM scripted") == [("a",)]
    with pytest.raises(Forbidden, match="--allow-path"):
        run("ADD FILE {outside}/tools.py")


# The environment and settings


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT '${{env:HIDDEN}}'",
        "SELECT '${{env:NOT_SET}}'",
        "SELECT '${{${{space}}:HIDDEN}}'",
        "SET env:HIDDEN",
        "SET hivevar:copy=${{env:HIDDEN}}",
        "SELECT '${{system:user.home}}'",
        "SET system:user.dir",
        "SELECT '${{hiveconf:db.password}}'",
        "SELECT '${{db.password}}'",
    ],
)
def test_a_client_cannot_read_the_environment(site, monkeypatch, statement):
    monkeypatch.setenv("HIDDEN", SECRET)
    run = site.client({"db.password": SECRET, "space": "env"})
    with pytest.raises(Forbidden, match="--allow-env"):
        run(statement)


def test_a_listing_shows_nothing_of_the_environment(site, monkeypatch):
    monkeypatch.setenv("HIDDEN", SECRET)
    run = site.client({"db.password": SECRET})
    assert run("SET") == [("db.password is hidden",)]
    assert SECRET not in str(run("SET -v"))
    run("SET hiveconf:env:HIDDEN=1")
    with pytest.raises(Forbidden):
        run("SET")


def test_the_operator_can_allow_the_environment(site, monkeypatch):
    monkeypatch.setenv("HIDDEN", SECRET)
    assert site.client(allows_environment=True)("SELECT '${{env:HIDDEN}}'") == [(SECRET,)]


def test_resources_are_for_the_operator_to_set(site):
    run = site.client({"warre.memory": "1GB"}, allows_code=True, allows_environment=True)
    keys = {key for key, setting in KNOWN.items() if setting not in CLIENT_SETTINGS}
    assert keys >= {"warre.memory", "warre.cluster", "warre.scratch", "warre.trash.age"}
    for key in keys:
        for spelling in (key, key.upper(), f"hiveconf:{key}"):
            with pytest.raises(Forbidden, match=key):
                run(f"SET {spelling}=1")
    run("SET mapred.reduce.tasks=2")
    run("RESET")
    assert run("SET warre.memory") == [("warre.memory=1GB",)]


# New statements


def test_a_statement_that_nobody_has_classified_is_refused():
    @dataclass(frozen=True)
    class Novel(Statement):
        pass

    with pytest.raises(Forbidden):
        rules.check_statement(Novel(), None, None)


def test_every_statement_is_classified():
    ours = {kind for kind in Statement.__subclasses__() if kind.__module__.startswith("warre.")}
    assert ours <= {*rules._HARMLESS, *rules._CHECKED_LATER, *rules.check_statement.registry}
