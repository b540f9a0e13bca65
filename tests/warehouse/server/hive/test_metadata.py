"""The calls behind JDBC's DatabaseMetaData."""

import pytest
from TCLIService import ttypes

from support.running_server import connect, rows

CATALOG = """
CREATE DATABASE shop;
CREATE TABLE shop.a_b (id INT, PRIMARY KEY (id) DISABLE) COMMENT 'parents';
CREATE EXTERNAL TABLE shop.axb (n INT);
CREATE TABLE shop.sales (
    price DECIMAL(7,2) NOT NULL COMMENT 'in euros', tags ARRAY<STRING>, parent INT DEFAULT 3,
    CONSTRAINT up FOREIGN KEY (parent) REFERENCES shop.a_b (id) DISABLE
) PARTITIONED BY (code CHAR(2));
CREATE VIEW shop.seen AS SELECT 1 AS n
"""


@pytest.fixture(scope="module")
def listed(port):
    def call(method, columns, **members):
        request = getattr(ttypes, f"T{method}Req")(connection.sessionHandle, **members)
        with connection.cursor() as cursor:
            cursor._operationHandle = getattr(connection.client, method)(request).operationHandle
            cursor._state = cursor._STATE_RUNNING
            names = [column[0] for column in cursor.description]
            return [tuple(row[names.index(c)] for c in columns.split()) for row in cursor]

    with connect(port) as connection:
        rows(connection, CATALOG)
        yield call


def test_catalogs_schemas_and_types(listed):
    assert listed("GetCatalogs", "TABLE_CAT") == []
    assert listed("GetSchemas", "TABLE_SCHEM") == [("default",), ("shop",)]
    assert listed("GetSchemas", "TABLE_SCHEM", schemaName="SH%") == [("shop",)]
    assert ("VIEW",) in listed("GetTableTypes", "TABLE_TYPE")
    assert ("DECIMAL", 3, 38) in listed("GetTypeInfo", "TYPE_NAME DATA_TYPE PRECISION")


@pytest.mark.parametrize(
    ("members", "names"),
    [
        ({"schemaName": ".*", "tableName": ".*"}, "a_b axb sales seen"),
        ({"tableName": "a_b"}, "a_b axb"),
        ({"tableName": r"a\_b"}, "a_b"),
        ({"tableName": "[as]%"}, ""),
        ({"schemaName": "default"}, ""),
        ({"tableTypes": ["VIEW", "EXTERNAL_TABLE"]}, "axb seen"),
    ],
)
def test_tables_are_chosen_by_pattern_and_type(listed, members, names):
    assert [name for (name,) in listed("GetTables", "TABLE_NAME", **members)] == names.split()


def test_columns(listed):
    wanted = "ORDINAL_POSITION TYPE_NAME DATA_TYPE COLUMN_SIZE NULLABLE COLUMN_DEF REMARKS"
    assert listed("GetColumns", wanted, tableName="sales") == [
        (1, "DECIMAL(7,2)", 3, 7, 0, None, "in euros"),
        (2, "array<string>", 2003, None, 1, None, None),
        (3, "INT", 4, 10, 1, "3", None),
        (4, "CHAR(2)", 1, 2, 1, None, None),
    ]


def test_functions(listed):
    assert listed("GetFunctions", "FUNCTION_NAME", functionName="_pad") == [("lpad",), ("rpad",)]


def test_keys(listed):
    assert listed("GetPrimaryKeys", "COLUMN_NAME KEY_SEQ", tableName="a_b") == [("id", 1)]
    wanted = "PKTABLE_NAME PKCOLUMN_NAME FKCOLUMN_NAME FK_NAME"
    for side in ({"foreignTableName": "sales"}, {"parentTableName": "a_b"}):
        assert listed("GetCrossReference", wanted, **side) == [("a_b", "id", "parent", "up")]
    assert listed("GetCrossReference", wanted, parentTableName="axb") == []
