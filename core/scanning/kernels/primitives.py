"""What kernels are written in: buffers, vectors of 64 bytes, and masks with a bit for each byte.

All of it is portable LLVM. A word or vector is read as zeros past the end of its buffer, so text
needs no padding. With NUMBA_BOUNDSCHECK=1, any access outside a buffer stops the process.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast, get_type_hints

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from warre.core.scanning.kernels.codes import BITS_AT_ONCE, LANE_COUNT, VECTOR_SIZE, WORD_SIZE

CAN_COMPRESS = "+avx512vbmi2" in get_host_cpu_features()
"""Whether `put_bit_indexes` is a few instructions here. It works anywhere, but slowly."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Bytes(Protocol):
    """A buffer of uint8. Unlike an array, it has no negative indexes and no reference count."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> int: ...
    def __setitem__(self, index: int, value: int) -> None: ...


class Ints(Bytes, Protocol):
    """A buffer of int32."""


class Longs(Bytes, Protocol):
    """A buffer of int64."""


class Vector(Protocol):
    """64 bytes."""


class Lanes(Protocol):
    """16 unsigned numbers of 32 bits, whose sums wrap."""

    def __add__(self, other: Lanes) -> Lanes: ...
    def __and__(self, other: Lanes) -> Lanes: ...
    def __or__(self, other: Lanes) -> Lanes: ...
    def __xor__(self, other: Lanes) -> Lanes: ...
    def __rshift__(self, count: int) -> Lanes: ...
    def __invert__(self) -> Lanes: ...


_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_BYTE, VECTOR_SIZE)
_LANES = ir.VectorType(_INT, LANE_COUNT)
_ITEMS = {Bytes: _BYTE, Ints: _INT, Longs: _LONG}
_TYPES: dict[object, Any] = {int: types.int64, bool: types.boolean, type(None): types.none}
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def _declare_type(annotation: type, layout: Any) -> None:
    kind = type(annotation.__name__, (types.Type,), {})
    register_model(kind)(lambda manager, own: models.PrimitiveModel(manager, own, layout))
    _TYPES[annotation] = kind(annotation.__name__)


def _declare(function: Any, build: Callable[..., Any], result: Any, *parameters: Any) -> None:
    typing = {"key": staticmethod(function), "cases": [result(*parameters)]}
    infer_global(function, types.Function(type("Template", (ConcreteTemplate,), typing)))

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return build(builder, *arguments) or context.get_dummy_value()

    lower_builtin(function, *parameters)(lower)


def _primitive(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare an intrinsic. Kernels call it with these types, and its body emits the LLVM IR."""

    def declare(build: Callable[..., Any]) -> Callable[..., Any]:
        _declare(build, build, _TYPES[result], *(_TYPES[each] for each in parameters))
        return build

    return declare


def _address(builder: Any, buffer: Any, index: Any, count: int = 1) -> Any:
    if numba.config.BOUNDSCHECK:
        size = builder.extract_value(buffer, 1)
        is_past = builder.icmp_signed(">", builder.add(index, _LONG(count)), size)
        with builder.if_then(builder.or_(is_past, builder.icmp_signed("<", index, _LONG(0)))):
            trap = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, trap, "llvm.trap"), [])
    return builder.gep(builder.extract_value(buffer, 0), [index])


def _declare_buffer(annotation: type, item: Any) -> None:
    def get(builder: Any, buffer: Any, index: Any) -> Any:
        widen = builder.zext if item is _BYTE else builder.sext
        return widen(builder.load(_address(builder, buffer, index)), _LONG)

    def put(builder: Any, buffer: Any, index: Any, value: Any) -> None:
        builder.store(builder.trunc(value, item), _address(builder, buffer, index))

    _declare_type(annotation, ir.LiteralStructType([item.as_pointer(), _LONG]))
    own, number = _TYPES[annotation], types.int64
    _declare(operator.getitem, get, number, own, number)
    _declare(operator.setitem, put, types.none, own, number, number)
    _declare(len, lambda builder, buffer: builder.extract_value(buffer, 1), number, own)


_declare_type(Vector, _VECTOR)
_declare_type(Lanes, _LANES)
for _annotation, _item in _ITEMS.items():
    _declare_buffer(_annotation, _item)


def _load(builder: Any, data: Any, at: Any, layout: Any, size: int) -> Any:
    source, left = _address(builder, data, at, 0), builder.sub(builder.extract_value(data, 1), at)
    spare, before = cgutils.alloca_once(builder, layout), builder.block
    with builder.if_then(builder.icmp_signed("<", left, _LONG(size)), likely=False):
        builder.store(layout(None), spare)
        cgutils.raw_memcpy(builder, spare, source, left, 1)
        padded, after = builder.bitcast(spare, source.type), builder.block
    chosen = builder.phi(source.type)
    chosen.add_incoming(source, before)
    chosen.add_incoming(padded, after)
    return builder.load(builder.bitcast(chosen, layout.as_pointer()), align=1)


def _store(builder: Any, data: Any, at: Any, value: Any, size: int) -> None:
    target = builder.bitcast(_address(builder, data, at, size), value.type.as_pointer())
    builder.store(value, target, align=1)


@_primitive(Vector, Bytes, int)
def vector_at(builder: Any, data: Any, at: Any) -> Any:
    return _load(builder, data, at, _VECTOR, VECTOR_SIZE)


@_primitive(int, Bytes, int)
def word_at(builder: Any, data: Any, at: Any) -> Any:
    """Eight bytes as a little-endian integer."""
    return _load(builder, data, at, _LONG, WORD_SIZE)


@_primitive(type(None), Bytes, int)
def prefetch(builder: Any, data: Any, at: Any) -> None:
    """Ask the CPU to bring a byte into its cache. It reads nothing, so any offset is safe."""
    address = builder.gep(builder.extract_value(data, 0), [at])
    signature = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, keep near, as data


@_primitive(type(None), Bytes, int, Vector)
def put_vector(builder: Any, data: Any, at: Any, vector: Any) -> None:
    _store(builder, data, at, vector, VECTOR_SIZE)


@_primitive(type(None), Bytes, int, int)
def put_word(builder: Any, data: Any, at: Any, word: Any) -> None:
    _store(builder, data, at, word, WORD_SIZE)


@_primitive(type(None), Ints, int, int, int)
def put_bit_indexes(builder: Any, ints: Any, at: Any, mask: Any, offset: Any) -> None:
    """Store `offset` plus the index of each of the first BITS_AT_ONCE set bits."""
    flags, wide = ir.VectorType(ir.IntType(1), VECTOR_SIZE), ir.VectorType(_INT, BITS_AT_ONCE)
    signature = ir.FunctionType(_VECTOR, [_VECTOR, flags, _VECTOR])
    name = "llvm.experimental.vector.compress.v64i8"
    compress = cgutils.get_or_insert_function(builder.module, signature, name)
    every = _VECTOR(list(range(VECTOR_SIZE)))
    packed = builder.call(compress, [every, builder.bitcast(mask, flags), every])
    indexes = builder.zext(
        builder.shuffle_vector(packed, packed, wide(list(range(BITS_AT_ONCE)))), wide
    )
    first = builder.insert_element(wide(None), builder.trunc(offset, _INT), _INT(0))
    offsets = builder.shuffle_vector(first, first, wide(None))
    _store(builder, ints, at, builder.add(indexes, offsets), BITS_AT_ONCE)


def _broadcast(builder: Any, number: Any, layout: Any) -> Any:
    first = builder.insert_element(layout(None), builder.trunc(number, layout.element), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, layout.count)(None))


@_primitive(Vector, int)
def repeated(builder: Any, byte: Any) -> Any:
    return _broadcast(builder, byte, _VECTOR)


@_primitive(int, Vector, Vector)
def equal(builder: Any, left: Any, right: Any) -> Any:
    return builder.bitcast(builder.icmp_unsigned("==", left, right), _LONG)


@_primitive(int, Vector, Vector, Vector)
def within(builder: Any, vector: Any, lows: Any, spans: Any) -> Any:
    """A mask of the bytes that lie from their low to their low plus their span, modulo 256."""
    return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(vector, lows), spans), _LONG)


@_primitive(int, int)
def first_bit(builder: Any, mask: Any) -> Any:
    """The index of the lowest set bit, or 64 if none is set."""
    return builder.cttz(mask, cgutils.false_bit)


@_primitive(int, int)
def without_first_bit(builder: Any, mask: Any) -> Any:
    return builder.and_(mask, builder.sub(mask, _LONG(1)))


@_primitive(int, int)
def through_first_bit(builder: Any, mask: Any) -> Any:
    """A mask of the lowest set bit and all below it, or of all bits if none is set."""
    return builder.xor(mask, builder.sub(mask, _LONG(1)))


@_primitive(int, int)
def bit_count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@_primitive(int, int, int, bool)
def float_bits(builder: Any, dividend: Any, divisor: Any, is_negative: Any) -> Any:
    """The quotient as a double, with its bits reinterpreted as an integer."""
    quotient = builder.fdiv(*(builder.sitofp(n, ir.DoubleType()) for n in (dividend, divisor)))
    return builder.bitcast(builder.select(is_negative, builder.fneg(quotient), quotient), _LONG)


@_primitive(Lanes, int)
def in_lanes(builder: Any, number: Any) -> Any:
    return _broadcast(builder, number, _LANES)


@_primitive(Lanes, Ints, int)
def lanes_at(builder: Any, rows: Any, row: Any) -> Any:
    address = _address(builder, rows, builder.mul(row, _LONG(LANE_COUNT)), LANE_COUNT)
    return builder.load(builder.bitcast(address, _LANES.as_pointer()), align=1)


@_primitive(type(None), Ints, int, Lanes)
def put_lanes(builder: Any, rows: Any, row: Any, lanes: Any) -> None:
    _store(builder, rows, builder.mul(row, _LONG(LANE_COUNT)), lanes, LANE_COUNT)


@_primitive(Lanes, Lanes, int)
def rotated(builder: Any, lanes: Any, count: Any) -> Any:
    """To the left."""
    signature, name = ir.FunctionType(_LANES, [_LANES] * 3), f"llvm.fshl.v{LANE_COUNT}i32"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [lanes, lanes, in_lanes(builder, count)])


def _declare_operators(lanes: Any) -> None:
    def shift(builder: Any, value: Any, count: Any) -> Any:
        return builder.lshr(value, in_lanes(builder, count))

    for name in ("add", "and_", "or_", "xor"):
        _declare(getattr(operator, name), getattr(ir.IRBuilder, name), lanes, lanes, lanes)
    _declare(operator.invert, ir.IRBuilder.not_, lanes, lanes)
    _declare(operator.rshift, shift, lanes, lanes, types.int64)


_declare_operators(_TYPES[Lanes])


def _parameters(function: Callable[..., Any]) -> list[Any]:
    return [each for name, each in get_type_hints(function).items() if name != "return"]


def compiled(function: _Function) -> _Function:
    """Compiles a function for the types in its annotations. It is inlined into its callers."""
    signature = tuple(_TYPES[each] for each in _parameters(function))
    without_wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compile = numba.njit(signature, forceinline=True, **without_wrappers, **_OPTIONS)
    return cast(_Function, compile(function))


def entry_point(kernel: Any) -> Any:
    """Wrap a kernel as a C function of one int64 array, in which its arguments are packed.

    A number takes one item. A buffer takes two, its address and its length.
    """
    annotations = _parameters(kernel.py_func)
    arguments = numba.types.Tuple([_TYPES[each] for each in annotations])

    def unpack(context: Any, builder: Any, _: Any, frame: Any) -> Any:
        places = range(2 * len(annotations))
        words = (builder.load(builder.gep(frame[0], [_LONG(place)])) for place in places)
        values = []
        for annotation in annotations:
            value = next(words)
            if item := _ITEMS.get(annotation):
                address = builder.inttoptr(value, item.as_pointer())
                value = cgutils.make_anonymous_struct(builder, [address, next(words)])
            values.append(value)
        return context.make_tuple(builder, arguments, values)

    unpacked = intrinsic(lambda _, frame: (arguments(frame), unpack))
    signature = types.int64(numba.types.CPointer(types.int64))
    return numba.cfunc(signature, **_OPTIONS)(lambda frame: kernel(*unpacked(frame)))
