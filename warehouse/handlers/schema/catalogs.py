"""ATTACH, DETACH, USE CATALOG, SHOW CATALOGS and DESCRIBE CATALOG."""

from __future__ import annotations

import re

from warre.catalog.model import DEFAULT_DATABASE
from warre.catalog.names import LOCAL_CATALOG, RESERVED_CATALOGS
from warre.core.errors import SemanticError, unknown_name
from warre.ddl.name_patterns import names_like
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements import catalogs as statements
from warre.sql.statements.names import Name
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.attachments import AddAttachment, RemoveAttachment

_NAME = re.compile(r"\w{1,128}", re.ASCII)
_HEADER = ("catalog_name", "type", "url", "properties")


@handler
def attach(statement: statements.Attach, catalog: SessionCatalog) -> Result:
    """The server is asked once, so that a wrong address shows now and not at the first query."""
    from warre.attached.addresses import checked_attachment, client_for

    name = statement.name
    _refuse_own(name)
    if not _NAME.fullmatch(name.text):
        message = "a catalog's name is at most 128 of the characters a-z, 0-9 and _"
        raise SemanticError(message, name.position)
    attachment = checked_attachment(name.text, statement.url, statement.properties)
    if name.text in catalog.attached.names():
        if statement.if_not_exists:
            return Result()
        raise SemanticError(f"catalog {name.text} is already attached", name.position)
    client_for(attachment).database_names()
    catalog.commit(AddAttachment(attachment, statement.if_not_exists))
    return Result()


@handler
def detach(statement: statements.Detach, catalog: SessionCatalog) -> Result:
    """Its server is not asked, and no file is touched."""
    name, known = statement.name, catalog.attached.names()
    _refuse_own(name)
    if name.text not in known:
        if statement.if_exists:
            return Result()
        raise unknown_name("catalog", name.text, known).at(name.position)
    catalog.commit(RemoveAttachment(name.text))
    if catalog.catalog_name(None) == name.text:
        catalog.database = DEFAULT_DATABASE
    return Result()


@handler
def use_catalog(statement: statements.UseCatalog, catalog: SessionCatalog) -> Result:
    catalog.use_catalog(statement.name)
    return Result()


@handler
def show_catalogs(statement: statements.ShowCatalogs, catalog: SessionCatalog) -> Result:
    names = names_like(sorted([LOCAL_CATALOG, *catalog.attached.names()]), statement.pattern)
    return Result.of_text(["catalog_name"], [[name] for name in names])


@handler
def describe_catalog(statement: statements.DescribeCatalog, catalog: SessionCatalog) -> Result:
    from warre.attached.addresses import kind_of

    if (name := catalog.catalog_name(statement.name.text)) is None:
        return Result.of_text(_HEADER, [(LOCAL_CATALOG, LOCAL_CATALOG, "", "")])
    found = catalog.attached.named(name, statement.name.position).attachment
    pairs = ", ".join(f"{key}={text}" for key, text in sorted(found.properties.items()))
    return Result.of_text(_HEADER, [(name, kind_of(found.url).name, found.url, pairs)])


def _refuse_own(name: Name) -> None:
    if name.text in RESERVED_CATALOGS:
        raise SemanticError(
            f"{name.text} is the name of the warehouse's own catalog", name.position
        )
