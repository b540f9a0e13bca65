"""The names that mean a built-in function even where a database has a function of that name.

They are Hive's. Any other built-in yields to a user's function, so that adding one breaks nobody.
"""

from __future__ import annotations

_NAMES = """
    abs acos add_months aes_decrypt aes_encrypt and array array_contains ascii asin assert_true atan
    avg base64 bin bround case cbrt ceil ceiling char_length character_length chr coalesce
    collect_list collect_set concat concat_ws context_ngrams conv corr cos count covar_pop
    covar_samp crc32 cume_dist current_database current_date current_timestamp current_user date_add
    date_format date_sub datediff datetime_legacy_hybrid_calendar day dayofmonth dayofweek decode
    degrees dense_rank div e elt encode exp explode factorial field find_in_set first_value floor
    floor_day floor_hour floor_minute floor_month floor_quarter floor_second floor_week floor_year
    format_number from_unixtime from_utc_timestamp get_json_object greatest grouping hash hex
    histogram_numeric hour if in in_file index initcap inline instr interval interval_day_time
    interval_year_month isfalse isnotfalse isnotnull isnottrue isnull istrue json_tuple lag last_day
    last_value lcase lead least length levenshtein like like_escape likeall likeany ln locate log
    log10 log2 logged_in_user lower lpad ltrim map map_keys map_values mask mask_first_n mask_hash
    mask_last_n mask_show_first_n mask_show_last_n max md5 min minute mod month months_between
    murmur_hash named_struct negative next_day ngrams not ntile nullif nvl octet_length or parse_url
    parse_url_tuple percent_rank percentile percentile_approx pi pmod posexplode positive pow power
    printf quarter radians rand rank regexp regexp_extract regexp_replace regr_avgx regr_avgy
    regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy repeat replace
    replicate_rows reverse rlike round row_number rpad rtrim second sentences sha sha1 sha2
    shiftleft shiftright shiftrightunsigned sign sin size sort_array sort_array_by soundex space
    split sqrt stack std stddev stddev_pop stddev_samp str_to_map struct substr substring
    substring_index sum tan to_date to_epoch_milli to_unix_timestamp to_utc_timestamp translate trim
    trunc ucase unbase64 unhex unix_timestamp upper uuid var_pop var_samp variance version
    weekofyear when width_bucket xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long
    xpath_number xpath_short xpath_string year
"""
_RESERVED = frozenset(_NAMES.split())


def is_reserved(name: str) -> bool:
    is_operator = not any(map(str.isalnum, name))
    return is_operator or name in _RESERVED
