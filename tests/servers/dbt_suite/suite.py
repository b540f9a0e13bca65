"""dbt-tests-adapter's basic and incremental suites, with the settings that dbt-hive needs."""

import os

import pytest
from dbt.tests.adapter.basic import (
    expected_catalog,
    test_adapter_methods,
    test_base,
    test_docs_generate,
    test_empty,
    test_ephemeral,
    test_generic_tests,
    test_get_catalog_for_single_relation,
    test_incremental,
    test_singular_tests,
    test_singular_tests_ephemeral,
    test_snapshot_check_cols,
    test_snapshot_timestamp,
    test_table_materialization,
    test_validate_connection,
)
from dbt.tests.adapter.incremental import (
    test_incremental_merge_exclude_columns,
    test_incremental_microbatch,
    test_incremental_on_schema_change,
    test_incremental_predicates,
    test_incremental_unique_id,
)

pytest_plugins = ["dbt.tests.fixtures.project"]


class OnWarre:
    @pytest.fixture(scope="class")
    def dbt_profile_target(self):
        return {
            "type": "hive",
            "host": "127.0.0.1",
            "port": int(os.environ["WARRE_PORT"]),
            "user": "dbt",
            "password": os.environ["DBT_ENV_SECRET_PASSWORD"],
            "auth_type": "LDAP",
            "use_http_transport": False,
            "use_ssl": False,
        }


class Merging:
    """The suite takes it that a unique key means a merge, and dbt-hive's default is append."""

    @pytest.fixture(scope="class")
    def project_config_update(self):
        return {"models": {"+incremental_strategy": "merge"}}


class MergingWithNulls:
    """And dbt-hive sends an empty cell of a seed as '', where the suite expects NULL."""

    @pytest.fixture(scope="class")
    def project_config_update(self):
        return {
            "models": {"+incremental_strategy": "merge"},
            "seeds": {"+post-hook": "UPDATE {{ this }} SET city = NULL WHERE city = ''"},
        }


HIVE_CATALOG = {
    "role": "None",  # dbt-hive looks for "Owner:" after it has cut off the colon
    "id_type": "bigint",
    "text_type": "string",
    "time_type": "timestamp",
    "view_type": "view",
    "table_type": "table",
    "model_stats": expected_catalog.no_stats(),
}


class HiveCatalog:
    @pytest.fixture(scope="class")
    def expected_catalog(self, project):
        return expected_catalog.base_expected_catalog(project, **HIVE_CATALOG)


class HiveReferences:
    @pytest.fixture(scope="class")
    def expected_catalog(self, project):
        catalog = expected_catalog.expected_references_catalog
        expected = catalog(project, bigint_type="bigint", **HIVE_CATALOG)
        for node in (*expected["nodes"].values(), *expected["sources"].values()):
            columns = node["columns"].items()  # which dbt-hive numbers from 0
            node["columns"] = {name: c | {"index": c["index"] - 1} for name, c in columns}
        return expected


class PartitionedByDay:
    @pytest.fixture(scope="class")
    def microbatch_model_sql(self):
        return """
        {{ config(materialized='incremental', incremental_strategy='microbatch', batch_size='day',
                  event_time='event_time', begin='2020-01-01', partition_by='day') }}
        SELECT *, to_date(event_time) AS day FROM {{ ref('input_model') }}
        """


for bases in [
    [test_adapter_methods.BaseAdapterMethod],
    [test_base.BaseSimpleMaterializations],
    [HiveCatalog, test_docs_generate.BaseDocsGenerate],
    [HiveReferences, test_docs_generate.BaseDocsGenReferences],
    [test_empty.BaseEmpty],
    [test_ephemeral.BaseEphemeral],
    [test_generic_tests.BaseGenericTests],
    [test_get_catalog_for_single_relation.BaseGetCatalogForSingleRelation],
    [test_incremental.BaseIncremental],
    [test_incremental.BaseIncrementalNotSchemaChange],
    [test_incremental.BaseIncrementalBadStrategy],
    [test_singular_tests.BaseSingularTests],
    [test_singular_tests_ephemeral.BaseSingularTestsEphemeral],
    [test_snapshot_check_cols.BaseSnapshotCheckCols],
    [test_snapshot_timestamp.BaseSnapshotTimestamp],
    [test_table_materialization.BaseTableMaterialization],
    [test_validate_connection.BaseValidateConnection],
    [test_incremental_merge_exclude_columns.BaseMergeExcludeColumns],
    [PartitionedByDay, test_incremental_microbatch.BaseMicrobatch],
    [Merging, test_incremental_on_schema_change.BaseIncrementalOnSchemaChange],
    [test_incremental_predicates.BaseIncrementalPredicates],
    [MergingWithNulls, test_incremental_unique_id.BaseIncrementalUniqueKey],
]:
    name = bases[-1].__name__.replace("Base", "Test", 1)
    globals()[name] = type(name, (OnWarre, *bases), {})
