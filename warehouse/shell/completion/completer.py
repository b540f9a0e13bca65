"""The names that fit a context. Only the catalog is read: no data, and none of the user's code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from warre.catalog.model import INFORMATION_SCHEMA
from warre.catalog.names import LOCAL_CATALOG, split_database
from warre.core.errors import WarreError
from warre.core.settings import KNOWN
from warre.session import Session
from warre.shell.commands import COMMANDS, Argument, find_command
from warre.shell.completion.context import Context, Want, called_function, context_at
from warre.shell.completion.paths import path_completions
from warre.shell.completion.scopes import Columns, Scope
from warre.sql.parser.lookahead import is_reserved
from warre.sql.quoting import quoted_name
from warre.sql.statements.names import QualifiedName
from warre.state.function_names import signature_of, signatures
from warre.state.information_schema import schema_view, schema_view_names
from warre.storage.formats.registry import stored_as_names
from warre.storage.fs.filesystem import is_local

_SWITCHES = (("true", "false"), ("on", "off"))
_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")


class _Candidate(NamedTuple):
    name: str
    text: str
    note: str = ""


class SqlCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._catalog = session.catalog

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        context = context_at(document.text, document.cursor_position)
        if context.wants is Want.COMMAND_ARGUMENT:
            context = _argument_context(context)
        if context.wants is Want.PATH:
            yield from path_completions(context.typed, context.quoting)
            return
        with suppress(WarreError):  # the statement will report a damaged catalog
            candidates = [*self._candidates(context), *_keywords(context, document)]
            for name, text, note in _matching(candidates, context.typed.strip("`").lower()):
                if context.typed.startswith("`"):
                    text = quoted_name(name)
                if document.current_char in ("(", "`"):  # it is there already
                    text = text.removesuffix(document.current_char)
                yield Completion(text, -len(context.typed), name, note)

    def signature_at(self, document: Document) -> str:
        """How to call the function whose arguments are being typed."""
        name = called_function(context_at(document.text, document.cursor_position))
        with suppress(WarreError):
            return signature_of(name, self._session.user_code) if name else ""
        return ""

    def _candidates(self, context: Context) -> Iterator[_Candidate]:
        wants, qualifier, session = context.wants, context.qualifier, self._session
        scope = Scope(self._columns_of).at(context.levels)
        if Want.COLUMN in wants:
            yield from _columns(scope, qualifier)
        if Want.TABLE in wants:
            yield from _names(() if qualifier else scope.named, "WITH query")
            yield from _names(self._tables(qualifier), "table")
        if Want.DATABASE in wants:
            ending = "." if Want.TABLE in wants else ""
            yield from _names(self._databases(qualifier), "database", ending)
            yield from _names(() if qualifier else self._catalogs(), "catalog", ".")
        if Want.CATALOG in wants and Want.DATABASE not in wants:
            yield from _names(self._catalogs(), "catalog")
        if Want.FUNCTION in wants and (context.typed or qualifier or Want.COLUMN not in wants):
            yield from self._functions(qualifier, "(" if Want.COLUMN in wants else "")
        if Want.SETTING in wants:
            yield from (_Candidate(key, key, KNOWN[key].help) for key in sorted(KNOWN))
            yield from _plain(
                [*session.settings.texts, *map("hivevar:{}".format, session.variables.values)]
            )
        if Want.SETTING_VALUE in wants and (setting := KNOWN.get(qualifier[0].lower())):
            default = setting.default_text()
            yield from _plain(next((pair for pair in _SWITCHES if default in pair), [default]))
        if Want.VARIABLE in wants:
            for name in (
                *session.variables.values,
                *map("hivevar:{}".format, session.variables.values),
            ):
                yield _Candidate(name, name + "}", "variable")
        if Want.COMMAND in wants:
            yield from (_Candidate(each.name, each.name, each.help) for each in COMMANDS)

    def _catalogs(self) -> list[str]:
        attached = self._catalog.attached.names()
        return [*attached, LOCAL_CATALOG] if attached else []

    def _databases(self, qualifier: Sequence[str]) -> list[str]:
        written = ".".join(qualifier) or None
        if written not in (None, *self._catalogs()):
            return []
        found = self._catalog.definitions_at_hand(self._catalog.catalog_name(written)).databases()
        return [*(split_database(each.name)[1] for each in found), INFORMATION_SCHEMA]

    def _tables(self, qualifier: Sequence[str]) -> Iterable[str]:
        database = self._catalog.database_name(".".join(qualifier) or None)
        catalog, own_name = split_database(database)
        if own_name == INFORMATION_SCHEMA:
            return schema_view_names()
        with suppress(WarreError):  # no such catalog
            return self._catalog.definitions_at_hand(catalog).table_names(database)
        return ()

    def _columns_of(self, path: Sequence[str]) -> Columns:
        name = self._catalog.table_name(QualifiedName(".".join(path[:-1]) or None, path[-1]))
        table = None
        if name.own_database == INFORMATION_SCHEMA:
            table = schema_view(name.table) if name.table in schema_view_names() else None
        elif name.table:
            with suppress(WarreError):
                table = self._catalog.definitions_at_hand(name.catalog).table(name)
        if table and is_local(table.location):  # a bucket would keep the typist waiting
            table = self._catalog.lakes.for_listing(table)
        return {column.name: column.type for column in table.all_columns} if table else {}

    def _functions(self, qualifier: Sequence[str], ending: str) -> Iterator[_Candidate]:
        for name, signature in signatures(self._session.user_code, qualifier):
            yield _Candidate(name, name + ending, signature)


def _argument_context(context: Context) -> Context:
    command = find_command(context.qualifier[0])
    match command.argument if command else ():
        case Argument.PATH:
            return Context(Want.PATH, typed=context.typed)
        case Argument.TABLE:
            *database, typed = context.typed.lower().split(".")
            return Context(Want.TABLE | Want.DATABASE, typed=typed, qualifier=tuple(database))
        case choices:
            return replace(context, keywords=choices, qualifier=())


def _columns(scope: Scope, qualifier: Sequence[str]) -> Iterator[_Candidate]:
    for alias, columns in [("", scope.members(qualifier))] if qualifier else scope.sources:
        owner = f" of {alias}" if alias and len(scope.sources) > 1 else ""
        for name, data_type in columns.items():
            yield from _names([name], f"{data_type or 'column'}{owner}")
    if not qualifier:
        yield from _names((alias for alias, columns in scope.sources if columns), "table", ".")


def _keywords(context: Context, document: Document) -> Iterator[_Candidate]:
    """Keyword candidates, in the letter case of what has been typed."""
    if context.qualifier:
        return
    words = list(context.keywords)
    if Want.FILE_FORMAT in context.wants:
        words += map(str.upper, stored_as_names())
    is_lower = (context.typed or document.text.lstrip()[:1]).islower()
    yield from _plain(word.lower() if is_lower else word for word in words)


def _names(names: Iterable[str], note: str, ending: str = "") -> Iterator[_Candidate]:
    for name in names:
        if name and name.isprintable():
            is_plain = _PLAIN_NAME.fullmatch(name) and not is_reserved(name)
            yield _Candidate(name, (name if is_plain else quoted_name(name)) + ending, note)


def _plain(texts: Iterable[str]) -> Iterator[_Candidate]:
    return (_Candidate(text, text) for text in texts)


def _matching(candidates: Sequence[_Candidate], typed: str) -> Iterable[_Candidate]:
    """Prefix matches, or failing that substring matches: `price` finds `o_totalprice`."""
    found = [each for each in candidates if each.name.lower().startswith(typed)]
    found = found or [each for each in candidates if each.note and typed in each.name.lower()]
    distinct: dict[str, _Candidate] = {}
    for candidate in found:
        distinct.setdefault(candidate.text, candidate)
    return distinct.values()
