"""The rules of every family together."""

from warre.sql.parser.rules import (
    alter,
    catalogs,
    copy,
    databases,
    exports,
    functions,
    grants,
    schedules,
    show,
    tables,
    trash,
    views,
)

RULES = {
    **catalogs.RULES,
    **databases.RULES,
    **tables.RULES,
    **alter.RULES,
    **functions.RULES,
    **show.RULES,
    **views.RULES,
    **exports.RULES,
    **copy.RULES,
    **trash.RULES,
    **grants.RULES,
    **schedules.RULES,
}
