"""Rights on the tables of an attached catalog, which have no owner and go by their names."""

import pytest

from support.fake_metastore import fake_metastore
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
