"""IF and TRY."""

from __future__ import annotations

from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.operators.conditional import if_ as hive_if
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, parameters


@scalar("if", "if(condition, a[, b])", Example("if(1 > 2, 'yes')", "NULL"))
def if_(call: Invocation) -> Scalar:
    """`a` if the condition is true, and otherwise `b` or NULL."""
    return hive_if(call)  # the builder supplies a missing `b`, since a CASE needs a default


@scalar("try", "try(expression)", Example("try(1 / 0)", "NULL"))
def try_(call: Invocation) -> Scalar:
    """The value, or NULL on a row on which computing it fails."""
    (given,) = parameters(call, ANY)  # the builder has made it safe
    return Scalar((given,), given, lambda value: value, plain=True)
