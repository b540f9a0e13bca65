"""Rights on the tables of an attached catalog, which have no owner and go by their names."""

import pytest

from support.fake_metastore import fake_metastore
from support.fake_rest_catalog import fake_rest_catalog
from support.lakes import HiveLake, Storage, folder_with


@pytest.fixture
def attach(site, tmp_path):
    with fake_metastore() as metastore:
        lake = HiveLake(metastore.url, "sales")
        for name in ("orders", "secrets"):
            lake.add_table(name, Storage("n int", folder_with(tmp_path / "lake" / name, "1\n")))
        lake.add_hive_view("peek", "n int", "select n from secrets")
        statement = f"ATTACH '{lake.url}' AS lake WITH ('locations' = '{tmp_path}/lake')"
        site.operator(statement)
        yield statement


def test_nothing_is_open_until_it_is_granted(site, attach, tmp_path):
    ann = site.user("ann")
    ann.is_refused("SELECT * FROM lake.sales.orders")
    ann.is_refused("DESCRIBE lake.sales.orders")
    assert ann("SHOW DATABASES IN lake") == []
    for name in ("orders", "peek"):
        site.operator(f"GRANT SELECT ON TABLE lake.sales.{name} TO USER ann")
    assert ann("SELECT * FROM lake.sales.orders") == [(1,)]
    assert ann.column("SELECT table_name FROM lake.information_schema.tables") == ["orders", "peek"]
    ann.is_refused("SELECT * FROM lake.sales.peek")
    ann.is_refused(f"SELECT * FROM '{tmp_path}/lake/secrets'")
    ann.is_refused("USE lake.sales; SHOW REJECTS FROM secrets")


def test_detach_takes_the_grants_with_it(site, attach):
    ann = site.user("ann")
    site.operator("GRANT SELECT ON DATABASE lake.sales TO USER ann")
    assert ann("SELECT * FROM lake.sales.peek") == [(1,)]
    site.operator(f"DETACH lake; {attach}")
    ann.is_refused("SELECT * FROM lake.sales.orders")


@pytest.fixture
def rest(site, tmp_path):
    with fake_rest_catalog(tmp_path / "rest") as catalog:
        site.operator(
            f"ATTACH '{catalog.url}' AS lake WITH ('locations' = '{tmp_path}/rest');"
            "CREATE DATABASE lake.s; CREATE TABLE lake.s.t AS SELECT 1 AS n;"
            "CREATE TABLE lake.s.secrets AS SELECT 2 AS n"
        )
        yield


def test_a_rest_catalog_is_changed_only_as_granted(site, rest):
    ann = site.user("ann")
    site.operator("GRANT SELECT ON TABLE lake.s.t TO USER ann")
    assert ann("SELECT record_count FROM lake.s.`t$files`") == [(1,)]
    for statement in (
        "SELECT * FROM lake.s.`secrets$files`",
        "SHOW SNAPSHOTS lake.s.secrets",
        "SHOW PARTITIONS lake.s.secrets",
        "SHOW CREATE TABLE lake.s.secrets",
        "CREATE DATABASE lake.mine",
        "CREATE TABLE lake.s.mine (n INT)",
        "DROP DATABASE lake.s",
        "DETACH lake",
        "INSERT INTO lake.s.t VALUES (2)",
        "DELETE FROM lake.s.t",
        "TRUNCATE TABLE lake.s.t",
        "DROP TABLE lake.s.t",
        "ALTER TABLE lake.s.t RENAME TO lake.s.u",
        "ALTER TABLE lake.s.t ADD PARTITION FIELD n",
        "ALTER TABLE lake.s.t EXECUTE remove_orphan_files",
        "VACUUM lake.s.t",
    ):
        ann.is_refused(statement)
    site.operator("GRANT INSERT ON TABLE lake.s.t TO USER ann")
    ann("INSERT INTO lake.s.t VALUES (2)")
    ann.is_refused("INSERT OVERWRITE TABLE lake.s.t VALUES (3)")
    assert ann("SELECT sum(n) FROM lake.s.t") == [(3,)]


def test_a_grant_does_not_pass_to_the_next_table_of_its_name(site, rest):
    ann = site.user("ann")
    site.operator("GRANT SELECT ON TABLE lake.s.t TO USER ann")
    site.operator("ALTER TABLE lake.s.t RENAME TO lake.s.u")
    site.operator("ALTER TABLE lake.s.secrets RENAME TO lake.s.t")
    ann.is_refused("SELECT * FROM lake.s.t")
    assert ann("SELECT * FROM lake.s.u") == [(1,)]
    site.operator("DROP TABLE lake.s.u; CREATE TABLE lake.s.u AS SELECT 3 AS n")
    ann.is_refused("SELECT * FROM lake.s.u")
