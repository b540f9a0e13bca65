-- JSON: its functions, its casts and the standard's paths. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT json_extract('{"a": [1.50, 1e2, 12345678901234567890.5]}', '$.a');
--| [1.5,100.0,1.2345678901234567E19]

SELECT json_extract('{"a": 1.50}', '$.a'), json_extract('{"a": "x"}', '$.a');
--| 1.5	"x"

SELECT json_extract_scalar('{"a": 1, "a": 2}', '$.a'), json_extract_scalar('{"a": 1, ', '$.a');
--| 1	1

SELECT json_extract_scalar('{"a-b": 1}', '$.a-b');
-- error: SemanticError: '$.a-b' is no JSON path

SELECT json_extract_scalar('{"a b": 1}', '$.a b');
-- error: SemanticError: '$.a b' is no JSON path

SELECT json_extract_scalar('{"a": [1]}', '$.a.0'), json_extract_scalar('{"a": 1}', '$[a]');
--| 1	1

SELECT json_extract_scalar('{"a": 1}', '$[''a'']');
-- error: SemanticError: "$['a']" is no JSON path

SELECT json_extract_scalar('{"a": 1}', '$."a"');
-- error: SemanticError: '$."a"' is no JSON path

SELECT json_extract('{"a": [1]}', '$.a[*]');
-- error: SemanticError: '$.a[*]' is no JSON path

SELECT json_extract('[1]', '$[-1]');
-- error: SemanticError: '$[-1]' is no JSON path

SELECT json_extract('[1]', '$.[0]');
-- error: SemanticError: '$.[0]' is no JSON path

SELECT json_extract_scalar('{"@t": 1}', '$.@t');
-- error: SemanticError: '$.@t' is no JSON path

SELECT json_extract_scalar('{"a": {}}', '$.a'), json_extract_scalar('[]', '$[0]');
--| NULL	NULL

SELECT json_extract_scalar('{}', '$.a'), json_extract_scalar('', '$');
--| NULL	NULL

SELECT json_size('{"a": null}', '$.a'), json_array_get('["a"]', 0), json_array_get('[null]', 0);
--| 0	a	NULL

SELECT json_array_length('{}'), json_array_length('[1,'), json_array_contains('[1.0]', 1);
--| NULL	NULL	false

SELECT json_array_contains('[1]', 1e0), json_array_contains('[1.5]', 1.5);
--| false	true

SELECT json_array_contains('[true]', true), json_array_contains('["1"]', 1);
--| true	false

SELECT json_parse('1 2');
-- error: DataError: '1 2' is not valid JSON

SELECT json_parse('NaN');
-- error: DataError: 'NaN' is not valid JSON

SELECT is_json_scalar(JSON 'null'), CAST(JSON '1.5' AS varchar), CAST(JSON '1.5' AS int);
--| true	1.5E0	2

SELECT CAST(JSON '"1.5"' AS int);
-- error: DataError: cannot cast "1.5" to integer

SELECT CAST(JSON 'true' AS int), CAST(JSON 'true' AS varchar);
--| 1	true

SELECT CAST(JSON '"abc"' AS varchar(2));
-- error: DataError: cannot cast "abc" to varchar(2)

SELECT CAST(JSON '0' AS boolean);
--| false

SELECT CAST(JSON '[1, [2]]' AS array(varchar));
-- error: DataError: cannot cast [1,[2]] to array(varchar)

SELECT CAST(JSON '[1.5, true, null]' AS array(varchar)), CAST(JSON '[null]' AS array(json));
--| ["1.5E0","true",null]	["null"]

SELECT CAST(JSON '{"1": 2}' AS map(int, double));
--| {1:2.0}

SELECT CAST(JSON '{"A": 1, "z": 2}' AS row(a int, b int))[1];
--| 1

SELECT CAST(JSON '[1]' AS row(a int, b int));
-- error: DataError: cannot cast [1] to row(a integer, b

SELECT CAST(JSON 'null' AS array(int)), try_cast(JSON '[1, "x"]' AS array(int));
--| NULL	NULL

SELECT CAST(JSON '"2024-01-01"' AS date);
-- error: SemanticError: cannot cast json to date

SELECT CAST(JSON '1e20' AS bigint);
-- error: DataError: cannot cast 1.0E20 to bigint

SELECT CAST(ROW(1, 'a') AS json), CAST(1.5e0 AS json), CAST(1e10 AS json), CAST(nan() AS json);
--| {"":1,"":"a"}	1.5	1.0E10	"NaN"

SELECT CAST(1.50 AS json), CAST(NULL AS json), CAST(ARRAY[NULL] AS json);
--| 1.50	NULL	[null]

SELECT CAST(ARRAY[JSON '{"a":1}', NULL] AS json);
--| [{"a":1},null]

SELECT CAST(MAP(ARRAY[10, 9], ARRAY[true, NULL]) AS json), CAST(MAP() AS json);
--| {"10":true,"9":null}	{}

SELECT CAST(DATE '2024-01-01' AS json), CAST(TIMESTAMP '2024-01-01 10:00:00.120' AS json);
--| "2024-01-01"	"2024-01-01 10:00:00.120"

SELECT CAST(CAST(ROW(1) AS row("Ab" int)) AS json);
--| {"Ab":1}

SELECT JSON '1' || 'a';
-- error: SemanticError: concat takes (string, string...), but was given

SELECT j, count(*) FROM (VALUES JSON '{"a":1,"b":2}', JSON '{"b":2, "a":1}') t(j) GROUP BY j;
--| {"a":1,"b":2}	2

SELECT MAP(ARRAY['a'], ARRAY[JSON '1']);
--| {"a":"1"}

SELECT json_query('{"a":[1,2,{"b":3}]}', 'lax $.a[0 to 1, last].b' WITH ARRAY WRAPPER);
--| [3]

SELECT json_query('{"a":[1,2]}', 'strict $.b' EMPTY OBJECT ON ERROR);
--| {}

SELECT json_query('{"a":"x"}', 'lax $.a' OMIT QUOTES), json_query('{"a":"x"}', 'lax $.a');
--| x	"x"

SELECT json_query('{"a":[1]}', 'lax $.a' WITH CONDITIONAL ARRAY WRAPPER);
--| [1]

SELECT json_query('{"a":[1,2]}', 'lax $.a[*]');
--| NULL

SELECT json_query('{}', 'lax $.a' ERROR ON EMPTY);
-- error: DataError: json_query: the path finds nothing

SELECT json_query('{"a":{"a":1}}', 'lax $..a' WITH WRAPPER);
--| [{"a":1},1]

SELECT json_query('{"a":1}', 'lax $.keyvalue()');
--| {"name":"a","value":1,"id":0}

SELECT json_query('[1,5,"x"]', 'lax $[*]?(@ > $X && !(@ == 7))' PASSING 2 AS x WITH WRAPPER);
--| [5]

SELECT json_value('[1.50]', 'lax $[0]'), json_value('[7]', 'lax $[0] / 2 + 1' RETURNING int);
--| 1.5E0	4

SELECT json_value('[1,2]', 'lax $.size()'), json_value('[-1.5]', 'lax $[0].floor()');
--| 2	-2.0E0

SELECT json_value('[true]', 'lax $[0].type()');
--| boolean

SELECT json_value('[[1]]', 'lax $[0]' DEFAULT 'e' ON ERROR);
--| e

SELECT json_value('["x"]', 'lax $[0]' RETURNING int);
--| NULL

SELECT json_value('[null]', 'lax $[0]' DEFAULT 'd' ON EMPTY), json_value('[1e2]', 'lax $[0]');
--| NULL	1.0E2

SELECT json_exists('{"a":"abc"}', 'lax $?(@.a starts with "ab")');
--| true

SELECT json_exists('x', 'lax $' UNKNOWN ON ERROR);
--| NULL

SELECT json_exists('{}', '$.a');
-- error: SemanticError: the JSON path '$.a' has '$' in

SELECT json_array(), json_object();
--| []	{}

SELECT json_array(NULL, 1.50, 1e0, DATE '2024-01-01', json_array(1), '[1]' FORMAT JSON NULL ON NULL);
--| [null,1.50,1.0,"2024-01-01",[1],[1]]

SELECT json_object(KEY 'a' VALUE NULL, 'b' VALUE json_object('c': true) ABSENT ON NULL);
--| {"b":{"c":true}}

SELECT json_object('a': 1, 'a': 2);
-- error: DataError: json_object has a NULL key, or one

SELECT try(json_parse(deep)), json_extract(deep, '$'), json_array_length(deep)
FROM (SELECT rpad('', 300000, '[') AS deep);
--| NULL	NULL	NULL
