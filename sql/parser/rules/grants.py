"""Roles, GRANT and REVOKE, in Hive's spellings and in those of PostgreSQL and Trino."""

from __future__ import annotations

from warre.catalog.grants import ROLE, USER
from warre.catalog.privileges import Privilege
from warre.core.errors import SemanticError, Unsupported
from warre.sql.parser.clauses import parse_database_name, parse_principal, parse_qualified_name
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements import grants as sql
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, PrincipalName

_PRIVILEGES = ("ALL PRIVILEGES", "ALL", *Privilege.__members__)
_INSTEAD = {  # of the privileges of other systems
    **dict.fromkeys(("ALTER", "DROP", "INDEX", "LOCK"), "make a role the owner with SET OWNER"),
    **dict.fromkeys(("CONNECT", "EXECUTE", "SHOW_DATABASE", "TEMP", "TEMPORARY"), "grant USAGE"),
    "REFERENCES": "grant SELECT",
    "TRUNCATE": "grant DELETE",
}


def _role(cursor: Cursor) -> Name:
    return cursor.name("a role name")


def _create_role(cursor: Cursor) -> Statement:
    """[IF NOT EXISTS] role"""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    return sql.CreateRole(_role(cursor), if_not_exists)


def _drop_role(cursor: Cursor) -> Statement:
    """[IF EXISTS] role"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return sql.DropRole(_role(cursor), if_exists)


def _change_user(cursor: Cursor) -> Statement:
    raise Unsupported(
        "users are kept in a file; warre serve --users FILE --add-user NAME adds one or changes "
        "their password, and deleting their line removes them",
        cursor.position,
    )


def _default_privileges(cursor: Cursor) -> Statement:
    message = "there are no default privileges; a grant ON DATABASE covers its later tables too"
    raise Unsupported(message, cursor.position)


def _set_role(cursor: Cursor) -> Statement:
    """role | ALL | NONE"""
    return sql.SetRole(None if cursor.take("ALL", "NONE", "DEFAULT") else _role(cursor))


def _grant(cursor: Cursor) -> Statement:
    """(privilege, ... ON object, ... | [ROLE] role, ...) TO principal, ... [WITH ... OPTION]"""
    if not _at_privilege(cursor):
        roles, members = _roles(cursor), _principals(cursor, "TO")
        return sql.GrantRoles(roles, members, bool(cursor.take("WITH ADMIN OPTION")))
    privileges, objects = cursor.separated(_privilege), _objects(cursor)
    grantees = _principals(cursor, "TO")
    with_option = bool(cursor.take("WITH GRANT OPTION"))
    return sql.GrantPrivileges(privileges, objects, grantees, with_option)


def _revoke(cursor: Cursor) -> Statement:
    """[(GRANT | ADMIN) OPTION FOR] what GRANT gives FROM principal, ... [CASCADE | RESTRICT]"""
    option = cursor.take("GRANT OPTION FOR", "ADMIN OPTION FOR")
    if not (_at_privilege(cursor) or option == "GRANT OPTION FOR"):
        roles, members = _roles(cursor), _principals(cursor, "FROM")
        cursor.take("CASCADE")
        return sql.RevokeRoles(roles, members, bool(option))
    privileges, objects = cursor.separated(_privilege), _objects(cursor)
    grantees = _principals(cursor, "FROM")
    restricts = cursor.take("CASCADE", "RESTRICT") == "RESTRICT"
    return sql.RevokePrivileges(privileges, objects, grantees, bool(option), restricts)


def _at_privilege(cursor: Cursor) -> bool:
    """Only privileges are ON something, so a misspelt one is not taken for a role."""
    has_on = any(token.text.upper() == "ON" for token in cursor.tokens[cursor.index :])
    return has_on or any(map(cursor.at, _PRIVILEGES))


def _privilege(cursor: Cursor) -> sql.PrivilegeList:
    """privilege [(column, ...)]"""
    if word := next(filter(cursor.at, _INSTEAD), None):
        raise SemanticError(f"{word} is not a privilege; {_INSTEAD[word]}", cursor.position)
    privilege = Privilege.__members__.get(cursor.expect(*_PRIVILEGES))
    columns = cursor.parenthesized(lambda c: c.name("a column name")) if cursor.at("(") else ()
    return sql.PrivilegeList(privilege, columns)


def _objects(cursor: Cursor) -> tuple[sql.ObjectName, ...]:
    """ON (WAREHOUSE | [ALL TABLES IN] DATABASE name, ... | [TABLE | VIEW] name, ...)"""
    cursor.expect("ON")
    if cursor.take("* . *", "WAREHOUSE", "SERVER"):
        return (sql.WholeWarehouse(),)
    if cursor.take("ALL TABLES IN SCHEMA", "ALL TABLES IN DATABASE"):
        return tuple(map(sql.TablesIn, cursor.separated(parse_database_name)))
    if cursor.take("DATABASE", "SCHEMA"):
        return cursor.separated(parse_database_name)
    cursor.take("TABLE", "VIEW", "MATERIALIZED VIEW")
    return cursor.separated(_table_or_all)


def _table_or_all(cursor: Cursor) -> sql.ObjectName:
    """table | database.*"""
    start = cursor.index
    if (database := cursor.take_name("a table name")) and cursor.take(". *"):
        return database
    cursor.index = start
    return parse_qualified_name(cursor)


def _roles(cursor: Cursor) -> tuple[Name, ...]:
    cursor.take("ROLE")
    return cursor.separated(_role)


def _principals(cursor: Cursor, preposition: str) -> tuple[PrincipalName, ...]:
    cursor.expect(preposition)
    return cursor.separated(_user_or_role)


def _user_or_role(cursor: Cursor) -> PrincipalName:
    principal = parse_principal(cursor)
    if principal.kind not in (None, USER, ROLE):
        raise Unsupported("there are no groups; use a role", principal.position)
    return principal


def _show_grants(cursor: Cursor) -> Statement:
    """[[FOR] principal] [ON (ALL | object)]"""
    cursor.take("FOR")
    grantee = None if _at_end(cursor) or cursor.at("ON") else _user_or_role(cursor)
    is_on_all = _at_end(cursor) or (not cursor.at("ON ALL TABLES") and cursor.take("ON ALL"))
    if is_on_all:
        return sql.ShowGrants(grantee, None)
    first, *others = _objects(cursor)
    if others:
        raise SemanticError("SHOW GRANT takes one object, or ALL", cursor.position)
    return sql.ShowGrants(grantee, first)


def _show_role_grants(cursor: Cursor) -> Statement:
    """[principal]"""
    return sql.ShowRoleGrants(None if _at_end(cursor) else _user_or_role(cursor))


def _at_end(cursor: Cursor) -> bool:
    return cursor.index == len(cursor.tokens)


RULES: dict[str, Rule] = {
    "CREATE ROLE": _create_role,
    **dict.fromkeys(("CREATE USER", "ALTER USER", "DROP USER"), _change_user),
    "ALTER DEFAULT PRIVILEGES": _default_privileges,
    "DROP ROLE": _drop_role,
    "SET ROLE": _set_role,
    "GRANT": _grant,
    "REVOKE": _revoke,
    "SHOW ROLES": lambda _: sql.ShowRoles(only_current=False),
    "SHOW CURRENT ROLE": lambda _: sql.ShowRoles(only_current=True),
    "SHOW CURRENT ROLES": lambda _: sql.ShowRoles(only_current=True),
    "SHOW ROLE GRANT": _show_role_grants,
    "SHOW ROLE GRANTS": _show_role_grants,
    "SHOW PRINCIPALS": lambda cursor: sql.ShowPrincipals(_role(cursor)),
    "SHOW GRANT": _show_grants,
    "SHOW GRANTS": _show_grants,
}
