"""ATTACH, DETACH and SHOW CATALOGS."""

from __future__ import annotations

from warre.sql.parser.clauses import parse_properties
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.rules.show import parse_pattern
from warre.sql.statements.catalogs import Attach, Detach, ShowCatalogs


def _attach(cursor: Cursor) -> Attach:
    """[CATALOG] [IF NOT EXISTS] 'url' AS name [[WITH [PROPERTIES]] (...)]"""
    cursor.take("CATALOG", "DATABASE")
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    url = cursor.string("a catalog's URL")
    cursor.expect("AS")
    name = cursor.name("a name for the catalog")
    has_properties = cursor.take("WITH PROPERTIES", "WITH") or cursor.at("(")
    return Attach(url, name, parse_properties(cursor) if has_properties else {}, if_not_exists)


def _detach(cursor: Cursor) -> Detach:
    """[CATALOG] [IF EXISTS] name"""
    cursor.take_before_name("CATALOG", "DATABASE")
    if_exists = bool(cursor.take("IF EXISTS"))
    return Detach(cursor.name("a catalog's name"), if_exists)


RULES: dict[str, Rule] = {
    "ATTACH": _attach,
    "DETACH": _detach,
    "SHOW CATALOGS": lambda cursor: ShowCatalogs(parse_pattern(cursor)),
}
