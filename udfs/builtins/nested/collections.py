"""Building arrays, maps and structs, and taking them apart."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.core.types.coercion import common_type, comparison_type
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    INT,
    STRING,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
    is_numeric,
    is_text,
)
from warre.core.values.casts import literal
from warre.core.values.maps import KEY, VALUE, without_repeated_keys
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import at_least, check_integer
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import (
    ANY,
    ARRAY,
    LONG,
    MAP,
    STRICT_TEXT,
    TRUTH,
    constant,
    kept,
    parameters,
    unified,
)


def _item_type(call: Invocation, types: Sequence[DataType]) -> DataType:
    met = unified(call, types)
    return STRING if met is VOID else met


@scalar("array", "array(value, ...)", Example("array(1, 2.5)", "[1,2.5]"))
def array(call: Invocation) -> Scalar:
    """An array of the values, in the type that they have in common."""
    result = ArrayType(_item_type(call, call.types))
    types = (result.element,) * len(call.types)
    return Scalar(types, result, lambda *items: pl.list(*items) if items else literal([], result))


@scalar("map", "map(key, value, ...)", Example("map('a', 1, 'b', 2)", '{"a":1,"b":2}'))
def map_of(call: Invocation) -> Scalar:
    """A map of keys and values in turn. A key that comes again takes its last value."""
    if len(call.types) % 2 or any(map(is_complex, call.types[::2])):
        raise call.mismatch("pairs of a primitive key and a value")
    result = MapType(_item_type(call, call.types[::2]), _item_type(call, call.types[1::2]))
    count = len(call.types) // 2
    known_keys = {key.constant(result.key) for key in call.arguments[::2] if key.constant}

    def lower(*parts: pl.Expr) -> pl.Expr:
        if not parts:
            return literal([], result)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        entries = pl.list(*(pl.struct(key=key, value=value) for key, value in pairs))
        return entries if count in (1, len(known_keys)) else without_repeated_keys(entries, result)

    return Scalar((result.key, result.value) * count, result, lower)


@scalar("struct", "struct(value, ...)", Example("struct(1, 'a')", '{"col1":1,"col2":"a"}'))
def struct(call: Invocation) -> Scalar:
    """A struct whose fields are named col1, col2 and so on."""
    _require_fields(call)
    types = parameters(call, ANY, rest=ANY)
    result = StructType(tuple(Field(f"col{at}", type_) for at, type_ in enumerate(types, 1)))
    return Scalar(types, result, lambda *values: _struct_of(result, values))


@scalar(
    "named_struct",
    "named_struct(name, value, ...)",
    Example("named_struct('id', 1, 'tag', 'a')", '{"id":1,"tag":"a"}'),
)
def named_struct(call: Invocation) -> Scalar:
    """A struct of names and values in turn. The names must be constants."""
    _require_fields(call)
    types = call.types
    if len(types) % 2 or not all(map(is_text, types[::2])):
        raise call.mismatch("pairs of a constant string and a value")
    spellings = [_field_name(call, position) for position in range(0, len(types), 2)]
    names = list(map(str.lower, spellings))
    if len(set(names)) < len(names):
        raise SemanticError(f"named_struct was given {max(names, key=names.count)!r} twice")
    result = StructType(tuple(map(Field, names, types[1::2], spellings)))
    return Scalar(types, result, lambda *parts: _struct_of(result, parts[1::2]))


def _require_fields(call: Invocation) -> None:
    if not call.arguments:
        raise Unsupported("a struct with no fields is not supported")


def _field_name(call: Invocation, position: int) -> str:
    name: str | None = constant(call, position, STRING)
    if name is None:
        raise SemanticError(f"argument {position + 1} of {call.name} must be a name, not NULL")
    return name


def _struct_of(data_type: StructType, values: Sequence[pl.Expr]) -> pl.Expr:
    return pl.struct(v.alias(f.name) for f, v in zip(data_type.fields, values, strict=True))


def _field_position(data_type: StructType, name: str) -> int:
    names = [field.name.lower() for field in data_type.fields]
    if name not in names:
        raise unknown_name("field", name, names)
    return names.index(name)


@scalar(".", "struct.field", Example("named_struct('id', 7).id", "7"))
def member(call: Invocation) -> Scalar:
    """A field of a struct, or that field of each struct in an array."""
    types = parameters(call, ANY, STRICT_TEXT)
    name = _field_name(call, 1)
    match types[0]:
        case StructType() as record:
            at = _field_position(record, name)
            return Scalar(types, record.fields[at].type, lambda v, _: v.struct[at], plain=True)
        case ArrayType(StructType() as record):
            at = _field_position(record, name)
            result = ArrayType(record.fields[at].type)
            return Scalar(types, result, lambda v, _: v.list.eval(pl.element().struct[at]))
    raise SemanticError(f"only a struct has a field such as {name!r}, and this is {types[0]}")


@scalar("index", "array[position], map[key]", Example("array('a', 'b')[1]", "b"))
def index(call: Invocation) -> Scalar:
    """An array's item, counting from 0, or a map's value; NULL if there is none."""
    match call.types:
        case [ArrayType(element) as items, position] if LONG.choose(position):
            check_integer(call, 1, at_least(0, "items count from 0; the last is a[size(a) - 1]"))
            return Scalar((items, BIGINT), element, _item)
        case [MapType(key, value), sought] if met := comparison_type(key, sought):
            return Scalar((MapType(met, value), met), value, _value)
    raise call.mismatch("(array, int) or (map, key)")


def _item(items: pl.Expr, position: pl.Expr) -> pl.Expr:
    return items.list.get(pl.when(position >= 0).then(position), null_on_oob=True)


def _value(entries: pl.Expr, key: pl.Expr) -> pl.Expr:
    return entries.list.filter(KEY.is_not_null()).list.to_map().map.get(key)


@scalar("size", "size(array | map)", Example("size(array('a', 'b'))", "2"))
def size(call: Invocation) -> Scalar:
    """The number of items or entries. NULL for NULL, where Hive gives -1."""
    collection = kept(
        "array or map", lambda given: isinstance(given, ArrayType | MapType), ArrayType(VOID)
    )
    types = parameters(call, collection)
    if call.dialect.standard_results:
        return Scalar(types, INT, lambda v: v.list.len().cast(pl.Int32), plain=True)
    return Scalar(types, INT, lambda v: v.list.len().cast(pl.Int32).fill_null(-1), plain=True)


@scalar("map_keys", "map_keys(map)", Example("map_keys(map('a', 1, 'b', 2))", '["a","b"]'))
def map_keys(call: Invocation) -> Scalar:
    """The keys of a map, or no keys for NULL."""
    (entries,) = parameters(call, MAP)
    assert isinstance(entries, MapType)
    return _from_entries(entries, ArrayType(entries.key), KEY)


@scalar("map_values", "map_values(map)", Example("map_values(map('a', 1, 'b', 2))", "[1,2]"))
def map_values(call: Invocation) -> Scalar:
    """The values of a map, or no values for NULL."""
    (entries,) = parameters(call, MAP)
    assert isinstance(entries, MapType)
    return _from_entries(entries, ArrayType(entries.value), VALUE)


def _from_entries(entries: MapType, result: ArrayType, part: pl.Expr) -> Scalar:
    return Scalar((entries,), result, lambda v: v.list.eval(part).fill_null(literal([], result)))


@scalar(
    "array_contains",
    "array_contains(array, value)",
    Example("array_contains(array(1, 2), 2)", "true"),
)
def array_contains(call: Invocation) -> Scalar:
    """Whether an item equals the value. It is false, never NULL, if either is NULL."""
    items, sought = parameters(call, ARRAY, ANY)
    assert isinstance(items, ArrayType)
    pair = {items.element, sought} - {VOID}
    alike = len(pair) < 2 or any(all(map(kind, pair)) for kind in (is_numeric, is_text, is_complex))
    met = common_type(items.element, sought)
    if not alike or met is None:
        raise call.mismatch("an array and a value of its items' type")

    def lower(values: pl.Expr, value: pl.Expr) -> pl.Expr:
        return values.list.contains(value, nulls_equal=False).fill_null(False)

    return Scalar((ArrayType(met), met), BOOLEAN, lower)


@scalar(
    "sort_array",
    "sort_array(array[, ascending])",
    Example("sort_array(array(2, NULL, 1))", "[null,1,2]"),
)
def sort_array(call: Invocation) -> Scalar:
    """The items in ascending order, with NULLs first, or else the other way round."""
    types = parameters(call, ARRAY, optional=[TRUTH])
    descending = len(types) == 2 and not constant(call, 1, BOOLEAN)

    def lower(items: pl.Expr, *_: pl.Expr) -> pl.Expr:
        return items.list.sort(descending=descending, nulls_last=descending)

    return Scalar(types, types[0], lower, plain=True)


@scalar(
    "sort_array_by",
    "sort_array_by(array<struct>, field, ...[, 'ASC' | 'DESC'])",
    Example(
        "sort_array_by(array(struct(1), struct(2)), 'col1', 'DESC')", '[{"col1":2},{"col1":1}]'
    ),
)
def sort_array_by(call: Invocation) -> Scalar:
    """The structs in the order of the named fields."""
    types = parameters(call, ARRAY, STRICT_TEXT, rest=STRICT_TEXT)
    items = types[0]
    if not (isinstance(items, ArrayType) and isinstance(items.element, StructType)):
        raise call.mismatch("an array of structs and the names of fields")
    names = [_field_name(call, position).lower() for position in range(1, len(types))]
    descending = len(names) > 1 and names[-1] in ("asc", "desc") and names.pop() == "desc"
    keys = [pl.element().struct[_field_position(items.element, name)] for name in names]
    ordered = pl.element().sort_by(
        keys, descending=descending, nulls_last=descending, maintain_order=True
    )
    return Scalar(types, items, lambda values, *_: values.list.eval(ordered))
