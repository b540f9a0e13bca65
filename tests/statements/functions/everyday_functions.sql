CREATE TABLE t AS
SELECT 1 AS id, array(3, 1, NULL, 3) AS a, array(1, 5) AS b, 'a.b..c' AS s, 2 AS n, map('x', 1, 'y', 2) AS m, TIMESTAMP '2024-03-10 03:30:15.123456' AS ts
UNION ALL SELECT 2, slice(array(1), 2, 1), array(2), '', -1, map('x', 3), TIMESTAMP '2024-01-31 23:59:59'
UNION ALL SELECT 3, NULL, NULL, NULL, NULL, NULL, NULL;

SELECT id, element_at(a, n), get(a, n), slice(a, n, 2), array_position(a, 1), array_remove(a, 3), array_min(a) FROM t;
--| 1	1	NULL	[1,null]	2	[1,null]	1
--| 2	NULL	NULL	[]	0	[]	NULL
--| 3	NULL	NULL	NULL	NULL	NULL	NULL

SELECT id, array_append(a, n), array_prepend(a, n), array_insert(a, n, 0), array_repeat(s, n), array_join(a, '-', '?') FROM t;
--| 1	[3,1,null,3,2]	[2,3,1,null,3]	[3,0,1,null,3]	["a.b..c","a.b..c"]	3-1-?-3
--| 2	[-1]	[-1]	[0]	[]	
--| 3	NULL	NULL	NULL	NULL	NULL

SELECT id, array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b) FROM t;
--| 1	[3,1,null]	[3,1,null,5]	[1]	[3,null]	true
--| 2	[]	[2]	[]	[]	false
--| 3	NULL	NULL	NULL	NULL	NULL

SELECT id, flatten(array(a, b)), a || b, reverse(a), sort_array(a, false), sequence(1, n) FROM t;
--| 1	[3,1,null,3,1,5]	[3,1,null,3,1,5]	[3,null,1,3]	[3,3,1,null]	[1,2]
--| 2	[2]	[2]	[]	[]	[1,0,-1]
--| 3	NULL	NULL	NULL	NULL	NULL

SELECT id, map_concat(m, map('x', 0)), map_contains_key(m, 'y'), element_at(m, 'y'), map_from_entries(map_entries(m)) FROM t;
--| 1	{"x":0,"y":2}	true	2	{"x":1,"y":2}
--| 2	{"x":0}	false	NULL	{"x":3}
--| 3	NULL	NULL	NULL	NULL

SELECT id, x FROM t LATERAL VIEW explode_outer(slice(a, 1, 1)) e AS x;
--| 1	3
--| 2	NULL
--| 3	NULL

SELECT sequence(DATE '2024-01-31', DATE '2024-03-31', INTERVAL 1 MONTH), sequence(TIMESTAMP '2024-01-01 01:00:00', TIMESTAMP '2024-01-01 00:00:00', INTERVAL -1 HOUR);
--| ["2024-01-31","2024-02-29","2024-03-31"]	["2024-01-01 01:00:00","2024-01-01 00:00:00"]

SELECT sequence(1, 5, -1);
-- error: DataError: in sequence(1, 5, -1), the step does not lead from start to stop

SELECT sequence(1, 1000000000000);
-- error: DataError: sequence(1, 1000000000000) would make more than 50,000,000 items at once

SELECT element_at(a, 0) FROM t;
-- error: SemanticError: element_at cannot use 0: positions count from 1, or back from -1

SELECT id, split_part(s, '.', n), split(s, '[.]', 2), split(s, '\\.', 3), left(s, n), right(s, n), position('b' IN s) FROM t;
--| 1	b	["a","b..c"]	["a","b",".c"]	a.	.c	3
--| 2		[""]	[""]			0
--| 3	NULL	NULL	NULL	NULL	NULL	NULL

SELECT id, trim(BOTH 'ac' FROM s), ltrim(s, 'a.'), lpad(s, 7) || '|', replace(s, '.'), overlay(s PLACING 'XY' FROM 2) FROM t;
--| 1	.b..	b..c	 a.b..c|	abc	aXY..c
--| 2			       |		XY
--| 3	NULL	NULL	NULL	NULL	NULL

SELECT id, regexp_extract_all(s, '(\w)\.'), regexp_extract_all(s, '\b(\w)$'), regexp_count(s, '\.'), regexp_instr(s, 'b'), regexp_substr(s, 'b.'), regexp_like(s, '^\w') FROM t;
--| 1	["a","b"]	["c"]	3	3	b.	true
--| 2	[]	[]	0	0	NULL	false
--| 3	NULL	NULL	NULL	NULL	NULL	NULL

SELECT url_decode('a+b%2f%2541'), url_decode('%C3%A9%20%'), url_encode('a b~*'), url_encode('é/'), hex(x'0aF1');
--| a b/%41	é %	a+b%7E*	%C3%A9%2F	0AF1

SELECT ltrim('a', s) FROM t;
-- error: SemanticError: ltrim takes the string first and then the characters to remove; swap them, or write trim(LEADING characters FROM string)

SELECT id, date_trunc('week', ts), date_trunc('QUARTER', ts), date_trunc('millisecond', ts), trunc(ts, 'week') FROM t;
--| 1	2024-03-04 00:00:00	2024-01-01 00:00:00	2024-03-10 03:30:15.123	2024-03-04
--| 2	2024-01-29 00:00:00	2024-01-01 00:00:00	2024-01-31 23:59:59	2024-01-29
--| 3	NULL	NULL	NULL	NULL

SELECT id, timestampadd(MONTH, n, ts), date_add(HOUR, n, ts), date_diff(ts, '2024-01-01'), unix_millis(ts) FROM t;
--| 1	2024-05-10 03:30:15.123456	2024-03-10 05:30:15.123456	69	1710066615123
--| 2	2023-12-31 23:59:59	2024-01-31 22:59:59	30	1706774399000
--| 3	NULL	NULL	NULL	NULL

-- A bare unit counts whole ones, as in Spark, and a quoted one counts boundaries, as in DuckDB.
SELECT datediff(DAY, x, y), date_diff(HOUR, x, y), date_diff('day', x, y), datediff('hour', x, y) FROM (VALUES (TIMESTAMP '2024-01-01 23:59:00', TIMESTAMP '2024-01-02 00:01:00')) v (x, y);
--| 0	0	1	1

SELECT to_timestamp('2024-01-01 10:00:00.12', 'yyyy-MM-dd HH:mm:ss.SS'), to_timestamp('01/Jan/2024:10:00:00 +0200', 'dd/MMM/yyyy:HH:mm:ss Z'), to_timestamp(86400.5), to_timestamp('2024-02-30'), to_date('1/3/2024', 'd/M/yyyy'), make_date(2023, 2, 29);
--| 2024-01-01 10:00:00.12	2024-01-01 00:00:00	1970-01-01 16:00:00.5	NULL	2024-03-01	NULL

SELECT date_trunc(ts, 'day') FROM t;
-- error: SemanticError: date_trunc takes the unit first, as in date_trunc('hour', ts), but was given (timestamp, string)

SELECT date_trunc('fortnight', ts) FROM t;
-- error: SemanticError: 'fortnight' is no unit of time; the unit goes first, and is one of year, quarter, month, week, day, hour, minute, second, millisecond, microsecond

SELECT from_json(j, 'userId INT, b ARRAY<STRING>, c STRUCT<d: DECIMAL(22,2)>'), json_object_keys(j) FROM (VALUES
  ('{"userId": 1, "b": ["x", null, 2], "c": {"d": 12345678901234567890.25}}'), ('{"userId": 1.5, "b": {}}'), ('oops'), (NULL)
) v (j);
--| NULL	NULL
--| {"userid":1,"b":["x",null,"2"],"c":{"d":12345678901234567890.25}}	["userId","b","c"]
--| {"userid":null,"b":null,"c":null}	NULL
--| {"userid":null,"b":null,"c":null}	["userId","b"]

SELECT from_json('{"a": [1], "b": 2}', 'MAP<STRING, STRING>'), from_json('[{"a": 1}]', schema_of_json('[{"a": 0}]'));
--| {"a":"[1]","b":"2"}	[{"a":1}]

SELECT to_json(named_struct('a', a, 's', s, 'm', m, 'ts', ts)) FROM t;
--| {"a":[3,1,null,3],"s":"a.b..c","m":{"x":1,"y":2},"ts":"2024-03-10T03:30:15.123-07:00"}
--| {"a":[],"s":"","m":{"x":3},"ts":"2024-01-31T23:59:59.000-08:00"}
--| {}

SELECT from_json('{}', 'INT');
-- error: SemanticError: 'INT' is no schema, such as 'a INT, b STRING' or 'ARRAY<INT>'

SELECT id, ifnull(n, 0), nvl2(n, 'some', 'none'), try_add(2147483646, n), try_divide(n, id - 1), ceil(id / 3, 2), floor(-id * 7, -1), n << 2 + 1, n >> 1 < 1 FROM t;
--| 1	2	some	NULL	NULL	0.34	-10	16	false
--| 2	-1	some	2147483645	-1.0	0.67	-20	-8	true
--| 3	0	none	NULL	NULL	1.00	-30	NULL	NULL

-- A function of the user's own hides one that Hive lacks.
CREATE TEMPORARY MACRO ifnull(a INT, b INT) a + b;

SELECT ifnull(1, 2);
--| 3

SELECT date_add(ts, INTERVAL 1 HOUR), date_sub(DATE '2024-03-31', INTERVAL 1 MONTH), len(a), len(s) FROM t WHERE id = 1;
--| 2024-03-10 04:30:15.123456	2024-02-29	4	6

-- A struct takes its columns' names inside to_json, and where it has an alias.
SELECT to_json(struct(id, t.n, n + 1, struct(s) AS inner_)), struct(id, n AS k), struct(id, n) FROM t WHERE id = 1;
--| {"id":1,"n":2,"col3":3,"inner_":{"s":"a.b..c"}}	{"id":1,"k":2}	{"col1":1,"col2":2}

SELECT to_json(collect_list(struct(*))) FROM (SELECT id, n FROM t WHERE id = 1);
--| [{"id":1,"n":2}]
