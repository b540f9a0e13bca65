"""Resolves the names in one clause's expressions, and gives them types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlglot import exp

from warre.core.errors import SemanticError, WarreError
from warre.core.types.data_types import BIGINT, BOOLEAN, STRING, VOID, is_text
from warre.sql.analyzer.call_forms import (
    cast_target,
    names_its_fields,
    with_plain_unit,
    with_value_first,
)
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.hints import unknown_function
from warre.sql.analyzer.lambdas import bind_with_lambdas
from warre.sql.analyzer.likely_mistakes import (
    check_call,
    check_constant_test,
    check_keys,
    check_quoted_names,
    names_meant_by,
)
from warre.sql.analyzer.macros import Macro
from warre.sql.analyzer.regexes import with_regexes
from warre.sql.analyzer.scope import Qualifier, Scope, ScopeColumn, readable
from warre.sql.analyzer.stars import qualifier_of, star_columns
from warre.sql.analyzer.subqueries import bind_subquery
from warre.sql.expr.long_lists import Members
from warre.sql.expr.nodes import (
    TRUE,
    AggregateCall,
    Column,
    Expr,
    Literal,
    UserCall,
    columns_in,
    is_constant,
)
from warre.sql.expr.ordered_aggregates import OrderKey, ordered
from warre.sql.expr.user_aggregates import user_aggregate_call
from warre.sql.parser.limits import MAX_NESTING, too_deep
from warre.sql.parser.syntax import spelling_of
from warre.sql.quoting import quoted_name, quoted_text
from warre.storage.interface.partition_names import DEFAULT_PARTITION
from warre.udfs.python.kinds import UserAggregate, UserTable
from warre.udfs.registry import AggregateFunction, AnalyticFunction, TableFunction

_NULL = Literal(None, VOID)
_NULL_PARTITION = Literal(DEFAULT_PARTITION, STRING)
_VIRTUAL_COLUMNS = ("row__id", "row__offset__inside__block")


@dataclass
class Binder:
    """Binds the expressions of one clause, named `clause`, against the columns in `scope`.

    Some calls are computed by another plan node, and are replaced here by a column. Each kind is
    allowed only if its field is set:

    - `calls` collects the aggregates.
    - `groupings` collects the calls of grouping(), keyed by their arguments. GROUPING__ID has none.
    - `windows` binds a call that has or needs OVER.

    A name is looked up in this order:

    1. `parameters`, those of the enclosing lambdas.
    2. `aliases`, from the select list. They are skipped inside an aggregate or a `verbatim` node.
    3. `scope`, and then the outer queries.
    4. `alias_fallback`, which finds an alias in a clause where columns take precedence.

    `mentions` records where each value was named, so that a later error can point there.
    """

    context: Context
    scope: Scope
    clause: str
    calls: dict[AggregateCall, Column] | None = None
    aliases: Scope | None = None
    verbatim: Collection[exp.Expr] = ()
    mentions: dict[Expr, exp.Expr] = field(default_factory=dict)
    depth: int = 0
    groupings: dict[tuple[Expr, ...], Column] | None = None
    windows: Callable[[exp.Expr, Binder], Expr] | None = None
    alias_fallback: Callable[[str], Expr | None] = lambda _: None
    parameters: Mapping[str, Column] = field(default_factory=dict)

    def bind(self, node: exp.Expr) -> Expr:
        if isinstance(node, exp.Literal):
            self._refuse_quoted_column(node)
            constant: Literal = node.this
            return constant
        if self.aliases and node in self.verbatim:
            return replace(self, aliases=None).bind(node)
        self.depth += 1
        try:
            if self.depth > MAX_NESTING:
                raise too_deep(None)
            return self._bind(node)
        except WarreError as error:
            error.at(self.context.syntax.position(node))
            raise
        finally:
            self.depth -= 1

    def condition(self, node: exp.Expr) -> Expr:
        predicate = self.bind(node)
        if predicate.type not in (BOOLEAN, VOID):
            message = f"{self.clause} needs a boolean condition, but this is {predicate.type}"
            raise self.context.error(node, message)
        return self.context.builder.cast(predicate, BOOLEAN)

    def arguments(self, nodes: Sequence[exp.Expr], with_partitions: bool = True) -> list[Expr]:
        """Bind a list of expressions, in which a star expands to columns."""
        values: list[Expr] = []
        for node in nodes:
            if isinstance(node, exp.Star):
                values.extend(
                    e.value for e in self.star(node) if with_partitions or not e.is_partition
                )
            else:
                values.append(self.bind(node))
        return values

    def check_keys(self, nodes: Sequence[exp.Expr]) -> None:
        entries = self.scope.entries + (self.aliases.entries if self.aliases else ())
        check_keys(nodes, {entry.name for entry in entries}, self.context)
        known = Scope(tuple(entry for entry in entries if not entry.is_withheld))
        check_quoted_names(nodes, known, self.context)

    def star(self, node: exp.Star) -> list[ScopeColumn]:
        entries = readable(star_columns(node, self.scope, self.bind, self.context))
        self.mentions.update((entry.value, node) for entry in entries)
        return entries

    def aggregate_call(self, node: exp.Expr, *, in_window: bool = False) -> AggregateCall:
        """Bind an aggregate. FILTER becomes a CASE that gives NULL, which aggregates skip."""
        function = self.context.environment.user_functions.get(node.name)
        name, nodes, distinct, where, order = self.context.parts(
            node if function else with_value_first(node),
            *("this", "expressions", "distinct", "filter", "order"),
        )
        keys = [self._order_key(key) for key in order or ()]
        if isinstance(function, UserAggregate):
            function, arguments = self.context.builder.user(function, self.arguments(nodes))
            counted = self._filtered([TRUE, *arguments], where)
            return ordered(user_aggregate_call(function, counted, bool(distinct)), keys)
        if name == "count" and not nodes:
            raise SemanticError("count needs an argument; count(*) counts rows")
        counts_rows = name == "count" and not distinct and list(nodes) == [exp.Star()]
        given: list[Expr] = [TRUE] if counts_rows else self.arguments(nodes)
        if distinct and any(key.value not in given for key in keys):
            raise SemanticError("with DISTINCT, an aggregate can be ordered only by its arguments")
        check_quoted_names(nodes[:1], self.scope, self.context)
        values = [] if counts_rows and not where else self._filtered(given, where)
        call = self.context.builder.aggregate(name, values, bool(distinct), in_window=in_window)
        if call.implementation.sees_nulls:
            call = replace(call, arguments=(*self._filtered([TRUE], where), *call.arguments[1:]))
        return ordered(call, keys)

    def _order_key(self, node: exp.Ordered) -> OrderKey:
        value, descending, first = self.context.parts(node, "this", "desc", "nulls_first")
        if isinstance(value, exp.Literal):
            message = "inside an aggregate, ORDER BY takes a value of each row, and no position"
            raise self.context.error(value, message)
        return OrderKey(self.bind(value), bool(descending), not first)

    def _filtered(self, arguments: list[Expr], where: exp.Expr | None) -> list[Expr]:
        if not where:
            return arguments
        passes = replace(self, clause="FILTER").condition(*self.context.parts(where, "this"))
        return [
            value
            if at and is_constant(value)
            else self.context.builder.call("case", (passes, value, _NULL))
            for at, value in enumerate(arguments)
        ]

    def _bind(self, node: exp.Expr) -> Expr:
        parts, builder = self.context.parts, self.context.builder
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Anonymous():
                return self._call(node)
            case exp.Window():
                return self._windowed(node)
            case exp.Dot():
                return self._dotted(node)
            case exp.TryCast():
                value = self.bind(parts(node, "this", "to")[0])
                return builder.try_cast(value, cast_target(node, value.type, self.context.dialect))
            case exp.Array():
                return self._array(node)
            case exp.Cast():
                value = self.bind(parts(node, "this", "to")[0])
                return builder.cast(value, cast_target(node, value.type, self.context.dialect))
            case exp.Case():
                return self._case(node)
            case exp.Between():
                operands = parts(node, "this", "low", "high")
                value, low, high = map(self.bind, operands)
                check_constant_test(operands, self.scope, self.context)
                bounds = builder.call(">=", (value, low)), builder.call("<=", (value, high))
                between = builder.call("and", bounds)
                # The optimizer splits a bare AND, and each half would evaluate the value again.
                return builder.call("=", (between, TRUE)) if value.is_volatile else between
            case exp.Tuple():
                return builder.call("struct", self.arguments(*parts(node, "expressions")))
            case exp.Subquery() | exp.Exists() | exp.In() if self.clause != "VALUES":
                context = replace(self.context, is_outer_column=self._sees_column)
                return bind_subquery(node, self.bind, context)
            case exp.Lambda():
                raise SemanticError("this function takes no lambda")
            case exp.Star():
                raise SemanticError("* may only be selected, or be the argument of a function")
        raise self.context.unsupported(node)

    def _array(self, node: exp.Array) -> Expr:
        """Bind `ARRAY[...]`. If a column is named `array`, `array[0]` indexes it instead."""
        nodes, is_bare = self.context.parts(node, "expressions", "bracket_notation")
        items = self.arguments(nodes)
        if not is_bare and len(items) == 1 and self._sees_column("array"):
            return self.context.builder.call("index", (self.bind(exp.column("array")), *items))
        return self.context.builder.call("array", items)

    def _refuse_quoted_column(self, node: exp.Literal) -> None:
        """Hive reads "c" as text and the standard as a column, so neither is assumed."""
        for text in node.meta.get("double_quoted", ()):
            if name := next(
                (n for n in names_meant_by(text) if self._sees_column(n.lower())), None
            ):
                raise self.context.error(
                    node,
                    f'"{text}" could be a column or text: write {quoted_name(name)} for the '
                    f"column, or {quoted_text(text)} for the text",
                )

    def _sees_column(self, name: str) -> bool:
        if name in self.parameters:
            return True
        if self.scope.candidates(name) or (self.aliases and self.aliases.candidates(name)):
            return True
        return self.context.outer is not None and self.context.is_outer_column(name)

    def _column(self, node: exp.Column) -> Expr:
        name = node.name
        if name in self.parameters:
            return self.parameters[name]
        entry = (self.aliases and self.aliases.find(name)) or self.scope.find(name)
        if entry:
            self.mentions[entry.value] = node
            return entry.value
        if name == "grouping__id":
            return self._grouping(name, ())
        if name in _VIRTUAL_COLUMNS:
            raise self.context.unsupported(node, f"the virtual column {name.upper()}")
        if name == "current_user":
            return self.context.builder.call(name, ())
        aliases = self.aliases.entries if self.aliases else ()
        return self._outer(node, lambda: Scope(self.scope.entries + aliases).unknown_column(name))

    def _outer(self, node: exp.Expr, failure: Callable[[], WarreError]) -> Expr:
        """Bind an unresolved name in the enclosing query, or else as a select-list alias."""
        if self.context.outer:
            with suppress(SemanticError):
                return self.context.outer(node)
        if isinstance(node, exp.Column) and (value := self.alias_fallback(node.name)):
            return value
        raise failure()

    def _dotted(self, node: exp.Dot) -> Expr:
        """`a.b` is a column of the table `a` if there is one, and else a field of the value `a`."""
        parent, member = self.context.parts(node, "this", "expression")
        if (qualifier := qualifier_of(parent)) and qualifier[0] not in self.parameters:
            if entry := self.scope.find(member.name, qualifier):
                self.mentions[entry.value] = parent
                return entry.value
            if len(qualifier) == 1 and not self._is_column(qualifier[0]):
                if self.scope.star(qualifier):
                    raise self._unknown_qualified(node, qualifier)
                if not self.alias_fallback(qualifier[0]) or self._is_outer(node):
                    return self._outer(node, lambda: self._unknown_qualified(node, qualifier))
        return self.context.builder.call(".", (self.bind(parent), Literal(member.name, STRING)))

    def _is_outer(self, node: exp.Expr) -> bool:
        with suppress(SemanticError):
            return bool(self.context.outer and self.context.outer(node))
        return False

    def _is_column(self, name: str) -> bool:
        return bool((self.aliases and self.aliases.find(name)) or self.scope.find(name))

    def _unknown_qualified(self, node: exp.Dot, qualifier: Qualifier) -> WarreError:
        if node.name in _VIRTUAL_COLUMNS:
            return self.context.unsupported(node, f"the virtual column {node.name.upper()}")
        if self.scope.star(qualifier):
            return self.scope.unknown_column(node.name, qualifier)
        return self.scope.unknown_table(qualifier[0]).at(self.context.syntax.position(node.this))

    def macro_body(self, macro: Macro, arguments: Sequence[Expr]) -> Expr:
        environment = self.context.environment.in_dialect(macro.body.dialect)
        environment = replace(environment, macros=macro.earlier)
        inside = replace(self.context, environment=environment, syntax=macro.body, outer=None)
        scope = macro.scope(arguments, self.context.builder)
        return Binder(inside, scope, "a macro", depth=self.depth).bind(macro.body.tree)

    def _expand(self, macro: Macro, arguments: Sequence[Expr]) -> Expr:
        macro.check_arguments(arguments)
        try:
            return self.macro_body(macro, arguments)
        except WarreError as error:
            raise type(error)(f"in the macro {macro.name}: {error.message}") from None

    def _call(self, node: exp.Anonymous) -> Expr:
        name = node.name
        user_functions = self.context.environment.user_functions
        if name not in user_functions and (macro := self.context.environment.macros.get(name)):
            nodes, _ = self.context.parts(node, "expressions", "this")
            return self._expand(macro, self.arguments(nodes))
        function = user_functions.get(name) or self.context.builder.functions.get(name)
        if isinstance(function, AggregateFunction | UserAggregate):
            if self.calls is None:
                return self._outer(node, lambda: self._misplaced_aggregate(name))
            inner = Binder(self.context, self.scope, "another aggregate", depth=self.depth)
            call = replace(inner, alias_fallback=self._row_alias).aggregate_call(node)
            column = self.context.builder.column(name, call.type, call.arguments[:1])
            return self.calls.setdefault(call, column)
        if isinstance(function, AnalyticFunction):
            return self._windowed(node)
        if not function:
            raise unknown_function(node, self.context.environment, replace(self, calls={}).bind)
        if node.args.get("order"):
            raise SemanticError(f"ORDER BY is for aggregate functions, and {name} is not one")
        node = (
            node
            if name in user_functions or self.context.dialect.overlay
            else with_plain_unit(node)
        )
        nodes, distinct, name = self.context.parts(node, "expressions", "distinct", "this")
        if isinstance(function, TableFunction | UserTable):
            raise SemanticError(f"{name} gives rows: select it alone, or use LATERAL VIEW")
        if distinct:
            raise SemanticError(f"DISTINCT is for aggregate functions, and {name} is not one")
        if any(isinstance(each, exp.Lambda) for each in nodes):
            return bind_with_lambdas(function, node, self._bind_seeing, self.context.builder)
        if (
            name == "struct"
            and name not in user_functions
            and names_its_fields(node, user_functions)
        ):
            return self._named_struct(nodes)
        if name == "named_struct":
            nodes = _with_plain_field_names(nodes)
        arguments = self.arguments(nodes, with_partitions=False)
        if name == "in" and isinstance(members := arguments[-1], Members):
            names_null = _NULL_PARTITION.value in members.value
            if len(arguments) == 2 and not names_null and (test := members.holding(arguments[0])):
                check_call(node, arguments, self.scope, self.context)
                return test
            arguments[-1:] = members.literals()
        if name == "grouping":
            if not arguments:
                raise SemanticError("grouping takes one or more keys of GROUP BY")
            return self._grouping(name, tuple(arguments))
        if name not in user_functions:
            check_call(node, arguments, self.scope, self.context)
            arguments = with_regexes(name, self._matching_default_partition(name, arguments))
            return self.context.builder.call(name, arguments)
        return UserCall(*self.context.builder.user(user_functions[name], arguments))

    def _named_struct(self, nodes: Sequence[exp.Expr]) -> Expr:
        fields: list[tuple[str, Expr]] = []
        for node in nodes:
            if isinstance(node, exp.Star):
                fields += [(entry.name, entry.value) for entry in self.star(node)]
            elif isinstance(node, exp.Alias):
                fields.append((spelling_of(node.args["alias"]), self.bind(node.this)))
            else:
                name = spelling_of(node) if isinstance(node, exp.Column | exp.Dot) else None
                fields.append((name or f"col{len(fields) + 1}", self.bind(node)))
        pairs = ((Literal(name, STRING), value) for name, value in fields)
        return self.context.builder.call("named_struct", [part for pair in pairs for part in pair])

    def _bind_seeing(self, node: exp.Expr, parameters: Mapping[str, Column]) -> Expr:
        return replace(self, parameters={**self.parameters, **parameters}).bind(node)

    def _row_alias(self, name: str) -> Expr | None:
        """Resolve an alias inside an aggregate, where it must have a value for each row."""
        value = self.alias_fallback(name)
        of_rows = columns_in(*(entry.value for entry in self.scope.entries)) if value else set()
        if value and not columns_in(value) <= of_rows:
            raise SemanticError(f"{name!r} is an aggregate or a window, so it cannot be aggregated")
        return value

    def _matching_default_partition(self, name: str, arguments: list[Expr]) -> list[Expr]:
        """Hive's scripts find the partition of NULL by comparing its column with its name."""
        if name not in ("=", "in") or _NULL_PARTITION not in arguments:
            return arguments
        partition_columns = {entry.value for entry in self.scope.entries if entry.is_partition}
        return [
            self.context.builder.call("coalesce", (argument, _NULL_PARTITION))
            if argument in partition_columns and is_text(argument.type)
            else argument
            for argument in arguments
        ]

    def _misplaced_aggregate(self, name: str) -> SemanticError:
        hint = "; filter groups with HAVING" if self.clause == "WHERE" else ""
        return SemanticError(f"the aggregate {name} cannot be used in {self.clause}{hint}")

    def _windowed(self, node: exp.Expr) -> Expr:
        if self.windows is None:
            raise SemanticError(
                f"a window function cannot be used in {self.clause}; select it in a subquery"
            )
        return self.windows(node, self)

    def _grouping(self, name: str, keys: tuple[Expr, ...]) -> Column:
        if self.groupings is None:
            raise SemanticError(f"{name} needs GROUP BY, and cannot be used before it")
        return self.groupings.setdefault(keys, Column(name, BIGINT))

    def _case(self, node: exp.Case) -> Expr:
        subject_node, arms, default = self.context.parts(node, "this", "ifs", "default")
        subject = subject_node and self.bind(subject_node)
        arguments = []
        for arm in arms:
            when, then = map(self.bind, self.context.parts(arm, "this", "true"))
            arguments += [
                self.context.builder.call("=", (subject, when)) if subject else when,
                then,
            ]
        arguments.append(self.bind(default) if default else _NULL)
        return self.context.builder.call("case", arguments)


def _with_plain_field_names(nodes: Sequence[exp.Expr]) -> list[exp.Expr]:
    """Exempt a struct's field names from the check for double-quoted column names."""
    return [
        exp.Literal(this=node.this) if at % 2 == 0 and isinstance(node, exp.Literal) else node
        for at, node in enumerate(nodes)
    ]
