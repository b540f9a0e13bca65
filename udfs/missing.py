"""Other engines' functions that Warre lacks. Hive's and Trino's fail as `Unsupported`."""

from __future__ import annotations

import re

from warre.core.dialects import Dialect
from warre.core.errors import Unsupported

_REASONS = {
    "it calls Java; write it in Python with CREATE FUNCTION": "reflect reflect2 java_method",
    "there is no UNIONTYPE": "create_union extract_union",
    "there is no authorization": "current_authorizer current_groups restrict_information_schema",
    "it serves Hive's own planner": (
        "assert_true_oom bloom_filter bucket_number cardinality_violation compute_stats "
        "enforce_constraint get_splits in_bloom_filter internal_interval sq_count_check"
    ),
}


_TRINOS_REASONS = {
    "there are no sketch types; approx_distinct and approx_percentile need none": (
        "approx_set empty_approx_set merge hash_counts intersection_cardinality jaccard_index "
        "make_set_digest merge_set_digest qdigest_agg tdigest_agg quantile_at_value "
        "value_at_quantile values_at_quantiles"
    ),
    "there are no colours": "bar color render rgb",
    "there are no models": "classify features learn_classifier learn_regressor regress",
    "there is no authorization": "current_groups",
}
_GEOSPATIAL = re.compile(r"st_|bing_tile|line_(?:interpolate|locate)|.*geometry|great_circle_")


def refuse_if_missing(name: str, dialect: Dialect) -> None:
    for reason, names in (_TRINOS_REASONS if dialect.overlay else _REASONS).items():
        if name in names.split():
            raise Unsupported(f"the function {name} is not supported: {reason}")
    if dialect.overlay and _GEOSPATIAL.match(name):
        raise Unsupported(f"the function {name} is not supported: there are no geospatial types")


# What to write here, and the names under which other engines do that job.
_OURS = {
    "aggregate(array, 0, (total, x) -> total + x)": "list_sum list_reduce array_sum list_aggregate",
    "any_value(x)": "arbitrary",
    "approx_count_distinct(x)": "approx_distinct uniq hll ndv",
    "array(a, b)": "list_value list_pack make_array",
    "array_contains(array, value)": "list_contains list_has array_has has",
    "array_distinct(array)": "list_distinct",
    "array_position(array, value)": "list_position list_indexof indexof",
    "array_sort(array)": "list_sort",
    "base64(binary)": "to_base64",
    "CAST(x AS type)": "convert to_number try_to_number tostring",
    "collect_list(x)": "list grouparray",
    "concat(a, b)": "array_concat list_concat array_cat",
    "count(DISTINCT x)": "count_distinct countdistinct uniqexact",
    "date_format(time, 'yyyy-MM-dd')": "strftime to_char to_varchar format_datetime format_date",
    "date_trunc('hour', time)": "datetrunc timestamp_trunc datetime_trunc",
    "element_at(array, position)": "list_extract array_extract list_element map_extract",
    "explode(array)": "arrayjoin",
    "filter(array, x -> condition)": "list_filter array_filter",
    "format_string('%s', x)": "format sprintf",
    "from_json(json, 'a INT, b STRING')": "json_parse parse_json json_transform",
    "get_json_object(json, '$.key')": (
        "json_extract json_extract_string json_extract_scalar json_value json_query "
        "json_extract_path_text"
    ),
    "grouping(a, b) or GROUPING__ID": "grouping_id",
    "unhex(string), unbase64(string) or encode(string, 'UTF-8')": "to_binary try_to_binary",
    "instr(string, piece)": "strpos charindex",
    "length(string)": "strlen",
    "levenshtein(a, b)": "levenshtein_distance editdist3",
    "map_from_entries(collect_list(struct(key, value)))": "map_agg",
    "now()": "getdate sysdate get_current_timestamp systimestamp",
    "percentile(x, 0.5)": "quantile",
    "regexp_like(string, regex)": "regexp_contains regexp_full_match regex_match",
    "sequence(start, stop)": "generate_series range generate_array",
    "sha2(x, 256)": "sha256",
    "slice(array, start, length)": "list_slice array_slice",
    "split(string, regex)": (
        "string_split str_split string_to_array regexp_split regexp_split_to_array"
    ),
    "stddev_samp(x)": "stdev",
    "sum(if(condition, x, NULL))": "sumif sum_if",
    "time_bucket(INTERVAL 5 MINUTES, time)": "date_bin time_slice",
    "timestamp_millis(n) or unix_millis(time)": "epoch_ms",
    "to_timestamp(string, 'yyyy-MM-dd')": (
        "strptime try_strptime str_to_date date_parse parse_datetime parse_timestamp"
    ),
    "transform(array, x -> value)": "list_transform array_transform list_apply array_map",
    "unbase64(string)": "from_base64",
    "unix_timestamp(time)": "epoch to_unixtime unixepoch",
    "parse_url(url, 'HOST')": "url_extract_host url_extract_path url_extract_query",
    "uuid()": "gen_random_uuid newid generate_uuid",
    "weekofyear(date)": "week",
}


def our_spelling(name: str) -> str | None:
    return next((ours for ours, names in _OURS.items() if name in names.split()), None)
