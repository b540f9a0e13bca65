import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warre.core.errors import SemanticError
from warre.core.types.names import parse_type
from warre.storage.interface.partition_names import (
    canonical_partition_value,
    escape_name,
    unescape_name,
)


@pytest.mark.parametrize(
    ("type_name", "text", "canonical"),
    [
        ("int", "+07", "7"),
        ("tinyint", "-128", "-128"),
        ("string", " 07", " 07"),
        ("string", "", None),
        ("int", "__HIVE_DEFAULT_PARTITION__", None),
        ("date", "2024-1-5", "2024-01-05"),
        ("timestamp", "2024-01-05 10:00:00.0", "2024-01-05 10:00:00"),
        ("timestamp", "2024-01-05T1:2:3.250", "2024-01-05 01:02:03.25"),
        ("boolean", "TRUE", "true"),
        ("boolean", "off", "false"),
        ("decimal(5,2)", "1.005", "1.01"),
        ("decimal(5,2)", "100.00", "100"),
        ("double", "10000000", "1.0E7"),
        ("char(3)", "ab  c", "ab"),
        ("varchar(2)", "abc", "ab"),
    ],
)
def test_a_value_has_one_spelling(type_name, text, canonical):
    assert canonical_partition_value(text, parse_type(type_name)) == canonical


@pytest.mark.parametrize(
    ("type_name", "text"),
    [("tinyint", "128"), ("int", "1_0"), ("date", "2024-02-30"), ("decimal(2,1)", "10")],
)
def test_a_value_of_another_type_is_refused(type_name, text):
    with pytest.raises(SemanticError, match="is not a valid"):
        canonical_partition_value(text, parse_type(type_name))


def test_escapes_are_hives():
    assert escape_name("a/b:c=d é{}%") == "a%2Fb%3Ac%3Dd é%7B}%25"
    assert unescape_name("caf%C3%A9 %E9 %zz") == "café é %zz"


@settings(derandomize=True, database=None)
@given(st.text("%2Ff0/\0=. é\n"))
def test_any_text_comes_back_from_one_name(text):
    assert not {"/", "\0"} & set(escape_name(text))
    assert unescape_name(escape_name(text)) == text
