"""Makes a column of one partial state of an aggregate, for rules that finish it elsewhere."""

from __future__ import annotations

from warre.core.types.data_types import MAX_PRECISION, DataType, DecimalType
from warre.core.values.decimals import from_units
from warre.sql.expr.nodes import AggregateCall
from warre.udfs.binding import Aggregator

UNITS = DecimalType(MAX_PRECISION, 0)
"""The type that holds a state of 128 bits."""


def one_state(call: AggregateCall, at: int, data_type: DataType) -> AggregateCall:
    """An aggregate whose result is the call's partial state number `at`."""
    whole = call.implementation
    state = Aggregator(
        whole.parameters,
        data_type,
        partial=lambda *values: [whole.partial(*values)[at]],
        merge=lambda state: [state.sum()],
        final=lambda state: from_units(state, UNITS) if data_type is UNITS else state,
    )
    return AggregateCall(f"{call.name}_state{at}", call.arguments, False, state)
