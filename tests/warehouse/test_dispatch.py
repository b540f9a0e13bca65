"""Handlers are called by the names of their parameters, which mypy cannot check."""

import inspect

from warre.handlers import dispatch


def test_each_handler_asks_for_parts_of_the_session_by_their_names_and_types():
    dispatch._import_all_handlers()
    types = dispatch.SessionParts.__annotations__
    parts = {(name, annotation.__forward_arg__) for name, annotation in types.items()}
    assert len(dispatch._handlers.registry) > 1
    for handler in dispatch._handlers.registry.values():
        _, *wanted = inspect.signature(handler).parameters.values()
        assert {(each.name, each.annotation) for each in wanted} <= parts, handler.__name__
