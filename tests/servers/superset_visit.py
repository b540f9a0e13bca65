"""Makes the calls of Superset's pages, in its own environment, and prints the answers as JSON."""

import json
import sys

from superset.app import create_app

uri, grains, *statements = sys.argv[1:]
browser = create_app().test_client()
browser.post("/login/", data={"username": "admin", "password": "admin"})


def call(path, body=None):
    method = "GET" if body is None else "POST"
    return browser.open(f"/api/v1/{path}", method=method, json=body).json


def chart(dataset, column, grain):
    axis = {"columnType": "BASE_AXIS", "sqlExpression": column, "label": "t", "timeGrain": grain}
    query = {
        "columns": [axis | {"expressionType": "SQL"}],
        "metrics": ["count"],
        "filters": [{"col": column, "op": "TEMPORAL_RANGE", "val": "2026-01-01 : 2027-01-01"}],
    }
    answer = call(
        "chart/data", {"datasource": {"id": dataset, "type": "table"}, "queries": [query]}
    )
    return {row["t"]: row["count"] for row in answer["result"][0]["data"]}


definition = {"database_name": "Warre", "sqlalchemy_uri": uri}
seen = {"connection": call("database/test_connection/", definition)}
database = call("database/", definition)["id"]
seen["schemas"] = call(f"database/{database}/schemas/")
seen["tables"] = call(f"database/{database}/tables/?q=(schema_name:web)")
seen["functions"] = call(f"database/{database}/function_names/")
seen["metadata"] = call(f"database/{database}/table_metadata/?name=hits&schema=web")
seen["partitions"] = call(f"database/{database}/table_metadata/extra/?name=hits&schema=web")
seen["lab"] = [
    call("sqllab/execute/", {"database_id": database, "schema": "web", "sql": sql})
    for sql in [seen["metadata"]["selectStar"], *statements]
]
dataset = call("dataset/", {"database": database, "schema": "web", "table_name": "hits"})["id"]
seen["charts"] = {
    c: {g: chart(dataset, c, g) for g in grains.split()} for c in ("ts", "instant", "day")
}
print(json.dumps(seen))
