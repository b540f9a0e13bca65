"""The metastore's queries about grants, which `--postgres` runs on PostgreSQL too."""

from warre.catalog.grants import ALL_ACCESS, USER, Grant, Principal, Target
from warre.catalog.privileges import Privilege
from warre.grants.rights import Rights
from warre.grants.users import enroll

ANN = Principal(USER, "ann")


def test_a_grant_on_a_column_opens_only_its_database(session):
    for statement in (
        "CREATE DATABASE d",
        "CREATE TABLE d.t (a INT)",
        "GRANT SELECT (a) ON d.t TO ann",
    ):
        session.execute(statement)
    rights = Rights.of_owner(session.store.metastore, ANN)
    assert (rights.uses("d"), rights.uses("default")) == (True, False)
    assert not rights.holds_anywhere(Privilege.INSERT)


def test_detaching_a_catalog_takes_only_its_own_grants(session):
    records = session.store.metastore.grants
    for database in ("lake.sales", "lakes.sales", "lake"):
        records.save(Grant(Target(database), ANN, Privilege.SELECT, "root"))
    records.forget_catalog("lake")
    assert {grant.target.database for grant in records.all()} == {"lakes.sales", "lake"}


def test_an_earlier_user_is_given_all_access_once(session):
    metastore = session.store.metastore
    assert enroll(metastore, {"ann": True, "bob": False}) == ["ann"]
    metastore.grants.remove_membership(ALL_ACCESS.name, ANN)
    assert enroll(metastore, {"ann": True, "bob": False, "cy": False}) == []
