"""How a function that takes a lambda is implemented.

    body = lambda_at(call, 1, item_type, result=BOOLEAN)
    return higher_order(types, result, kernel)

The kernel gets `outer`, a frame of what the lambdas read from each row, and then a Series for each
argument that is no lambda. It calls `body.run` with rows of `outer` and a Series per parameter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DataType, polars_type
from warre.udfs.binding import Body, Invocation, Scalar


def lambda_at(
    call: Invocation,
    index: int,
    *offered: DataType,
    optional: int = 0,
    result: DataType | None = None,
) -> Body:
    """Bind the lambda at argument `index` to parameters of the `offered` types.

    It may omit the last `optional` of them. If `result` is given, it must return that type.
    """
    given = call.arguments[index].lambda_
    counts = range(len(offered) - optional, len(offered) + 1)
    if given is None or given.arity not in counts:
        wanted = " or ".join(f"({', '.join('xyz'[:count])}) -> ..." for count in counts)
        raise SemanticError(f"argument {index + 1} of {call.name} must be a lambda: {wanted}")
    return given.bind(offered[: given.arity], result)


def higher_order(
    call: Invocation, types: Sequence[DataType], result: DataType, kernel: Callable[..., pl.Series]
) -> Scalar:
    places = [at for at, given in enumerate(call.arguments) if not given.lambda_]

    def run(*columns: pl.Series) -> pl.Series:
        values = [columns[at] for at in places]
        captured = {str(at): column for at, column in enumerate(columns[len(types) :])}
        outer = pl.DataFrame(captured or {"row": values[0].is_null()})
        return kernel(outer, *values)

    return Scalar(tuple(types), result, lambda *args: over_batches(run, args, polars_type(result)))
