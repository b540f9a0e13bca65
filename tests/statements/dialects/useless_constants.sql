-- settings: default only

CREATE TABLE t (n INT, s STRING, ok BOOLEAN, ts TIMESTAMP) PARTITIONED BY (day DATE);
INSERT INTO t PARTITION (day = '2024-12-31') VALUES (1, 'a.b|c', true, '2024-12-31 22:45:07');

-- Text that is compared with a date or a number, or stands for one, must be one.
SELECT day = 'yesterday' FROM t;
-- error: SemanticError: cannot use 'yesterday': it is not a date
SELECT '12/31/2024' < ts FROM t;
-- error: SemanticError: it is not a timestamp
SELECT day IN ('2024-12-31', '2024-02-30') FROM t;
-- error: SemanticError: '2024-02-30'
SELECT day BETWEEN '2024-01-01' AND 'today' FROM t;
-- error: SemanticError: 'today'
SELECT CASE n WHEN 'one' THEN 1 END FROM t;
-- error: SemanticError: it is not a number
SELECT n <> '' FROM t;
-- error: SemanticError: it is not a number
SELECT n > concat('1', ',000') FROM t;
-- error: SemanticError: '1,000'
SELECT (n, day) IN ((1, '2024-12-31'), (2, 'never')) FROM t;
-- error: SemanticError: 'never'
SELECT ok = 'maybe' FROM t;
-- error: SemanticError: write TRUE or FALSE
SELECT nullif(n, '-') FROM t;
-- error: SemanticError: it is not a number
SELECT datediff('now', day) FROM t;
-- error: SemanticError: current_date
SELECT months_between(ts, 'now') FROM t;
-- error: SemanticError: current_timestamp
SELECT sum('n') FROM t;
-- error: SemanticError: a column's name with no quotes
DELETE FROM t WHERE day < 'last week';
-- error: SemanticError: it is not a date
SELECT day = '2024-12-31', n IN ('1', NULL), n < '1e3', n = CAST(NULL AS STRING), n = s,
  CAST('yesterday' AS DATE) FROM t;
--| true	true	true	NULL	NULL	NULL

-- Date patterns.
SELECT date_format(ts, '%Y-%m-%d') FROM t;
-- error: SemanticError: write 'yyyy-MM-dd'
SELECT date_format(ts, '%d %b %H:%M') FROM t;
-- error: SemanticError: write 'dd MMM HH:mm'
SELECT date_format(ts, 'YYYY-MM-dd') FROM t;
-- error: SemanticError: write yyyy
SELECT date_format(ts, 'uuuu-MM-dd') FROM t;
-- error: SemanticError: write yyyy
SELECT date_format(ts, 'yyyy-mm-dd') FROM t;
-- error: SemanticError: write MM
SELECT date_format(ts, 'dd/mm/yyyy HH:mm') FROM t;
-- error: SemanticError: write MM
SELECT date_format(ts, 'yyyy-MM-DD') FROM t;
-- error: SemanticError: write dd
SELECT date_format(ts, 'hh:mm') FROM t;
-- error: SemanticError: write HH
SELECT date_format(ts, 'HH:MM') FROM t;
-- error: SemanticError: write mm
SELECT date_format(ts, 'HH:mm:SS') FROM t;
-- error: SemanticError: write ss
SELECT date_format(ts, 'HH:mm:ss.sss') FROM t;
-- error: SemanticError: write SSS
SELECT date_format(ts, 'ss.SSSSSS') FROM t;
-- error: SemanticError: write SSS
SELECT date_format(ts, 'HH24:MI') FROM t;
-- error: SemanticError: Java's
SELECT date_format(ts, 'ddd') FROM t;
-- error: SemanticError: EEE
SELECT date_format(ts, 'yyyy-ww') FROM t;
-- error: SemanticError: write YYYY
SELECT date_format(ts, '2006-01-02') FROM t;
-- error: SemanticError: no field
SELECT date_format(ts, 'yyyy-MM-ddTHH') FROM t;
-- error: SemanticError: single quotes
SELECT from_unixtime(n, '%F') FROM t;
-- error: SemanticError: write 'yyyy-MM-dd'
SELECT unix_timestamp(s, 'YYYYMMdd') FROM t;
-- error: SemanticError: write yyyy
SELECT add_months(day, 1, 'yyyymm') FROM t;
-- error: SemanticError: write MM
SELECT date_format(ts, "YYYY-'W'ww"), date_format(ts, 'yyyy-DDD'), date_format(ts, 'h:mm a'),
  date_format(ts, 'mm:ss'), date_format(ts, 'HH:mm MM/dd'), date_format(ts, '%yyyy-MM%') FROM t;
--| 2025-W01	2024-366	10:45 PM	45:07	22:45 12/31	%2024-12%

-- Units, weekdays and zones.
SELECT trunc(day, 'fortnight') FROM t;
-- error: SemanticError: the units are YEAR
SELECT trunc('month', s) FROM t;
-- error: SemanticError: it is not a date
SELECT next_day(day, 'Mondays') FROM t;
-- error: SemanticError: 'Monday'
SELECT from_utc_timestamp(ts, 'America/NewYork') FROM t;
-- error: SemanticError: not a time zone
SELECT to_utc_timestamp(ts, 'BST') FROM t;
-- error: SemanticError: 'Europe/London'
SELECT trunc(day, 'month'), trunc(day, 'q'), next_day(day, 'friday') FROM t;
--| 2024-12-01	2024-10-01	2025-01-03
SELECT zone, from_utc_timestamp('2024-01-01 00:00:00', zone)
FROM (VALUES ('utc'), ('asia/tokyo'), ('+05:30'), ('UTC-8'), ('PST'), ('Mars')) v (zone);
--| utc	2024-01-01 00:00:00
--| asia/tokyo	2024-01-01 09:00:00
--| +05:30	2024-01-01 05:30:00
--| UTC-8	2023-12-31 16:00:00
--| PST	2023-12-31 16:00:00
--| Mars	NULL

-- Plain text where a regular expression belongs.
SELECT split(s, '.') FROM t;
-- error: SemanticError: write '\\.'
SELECT split(s, '|') FROM t;
-- error: SemanticError: write '\\|'
SELECT split(s, ' | ') FROM t;
-- error: SemanticError: write ' \\| '
SELECT split(s, '|~|') FROM t;
-- error: SemanticError: | means 'or'
SELECT split(s, '^') FROM t;
-- error: SemanticError: write '\\^'
SELECT str_to_map(s, '|', '=') FROM t;
-- error: SemanticError: write '\\|'
SELECT regexp_replace(s, '$', '') FROM t;
-- error: SemanticError: write '\\$'
SELECT regexp_replace(s, '|', ',') FROM t;
-- error: SemanticError: | means 'or'
SELECT s RLIKE 'a|b|' FROM t;
-- error: SemanticError: matches anywhere
SELECT split(s, '\\.'), split(s, '[.|]'), split('a  b', ' +'), regexp_replace(s, '.', '*'),
  s RLIKE '(x|)a' FROM t;
--| ["a","b|c"]	["a","b","c"]	["a","b"]	*****	true

-- JSON paths and URLs.
SELECT get_json_object(s, 'user.id') FROM t;
-- error: SemanticError: write '$.user.id'
SELECT get_json_object(s, '$.a[-1]') FROM t;
-- error: SemanticError: only .key, [0] and [*]
SELECT get_json_object(s, '$.@timestamp') FROM t;
-- error: SemanticError: json_tuple
SELECT json_tuple(s, 'a', '$.b') FROM t;
-- error: SemanticError: get_json_object
SELECT parse_url(s, 'DOMAIN') FROM t;
-- error: SemanticError: the parts of a URL are
SELECT parse_url(s, 'PATH', 'q') FROM t;
-- error: SemanticError: only the part QUERY
SELECT parse_url_tuple(s, 'HOST', 'PORT') FROM t;
-- error: SemanticError: the parts of a URL are
SELECT parse_url(u, 'host'), parse_url(u, 'Path'), parse_url(u, 'QUERY', 'id[]'), parse_url(u, 'REF')
FROM (VALUES ('/a?id[]=1&b=2#top'), ('//xmlrpc.php'), ('/go?to=http://x/y'), ('s3://bees/k'),
  ('-'), ('localhost:80')) v (u);
--| NULL	/a	1	top
--| NULL	//xmlrpc.php	NULL	NULL
--| NULL	/go	NULL	NULL
--| bees	/k	NULL	NULL
--| NULL	NULL	NULL	NULL
--| NULL	NULL	NULL	NULL
SELECT parse_url_tuple('/find?q=bee', 'path', 'query:q', 'FILE', 'PROTOCOL');
--| /find	bee	/find?q=bee	NULL

-- Sizes, places and formats.
SELECT sha2(s, 128) FROM t;
-- error: SemanticError: 224, 256
SELECT aes_encrypt(s, 'secret') FROM t;
-- error: SemanticError: 16, 24 or 32 bytes, not 6
SELECT encode(s, 'UTF-9') FROM t;
-- error: SemanticError: unknown character set
SELECT conv(s, 10, 64) FROM t;
-- error: SemanticError: from 2 to 36
SELECT array(n)[-1] FROM t;
-- error: SemanticError: size(a) - 1
SELECT substr(s, 1, -1) FROM t;
-- error: SemanticError: a length, not an end
SELECT substring_index(s, '.', 0) FROM t;
-- error: SemanticError: count from 1
SELECT lpad(s, 9, '') FROM t;
-- error: SemanticError: needs a character
SELECT locate('a', s, 0) FROM t;
-- error: SemanticError: count from 1
SELECT elt(0, s) FROM t;
-- error: SemanticError: count from 1
SELECT find_in_set('a,b', s) FROM t;
-- error: SemanticError: the list comes second
SELECT printf('{}', n) FROM t;
-- error: SemanticError: %s
SELECT format_number(n, '%.2f') FROM t;
-- error: SemanticError: '#,##0.00'
SELECT log(1, n) FROM t;
-- error: SemanticError: the base comes first
SELECT field(2L, 1, 2), log(0.5, 4), format_number(0.5, '0.0%');
--| 2	-2.0	50.0%
SELECT percentile_approx(x, array(0, 0.25, 0.5, 1)) FROM (VALUES (10), (1000), (1000), (1000)) v (x);
--| [10.0,10.0,1000.0,1000.0]

SET warre.dialect=hive;
SELECT day = 'yesterday', date_format(ts, 'YYYY-mm'), trunc(day, 'month'), split('a', '.'),
  from_utc_timestamp(ts, 'Mars'), parse_url('/a', 'PATH'), field(2L, 1, 2), array(n)[-1] FROM t;
--| NULL	2025-45	NULL	["",""]	2024-12-31 22:45:07	NULL	0	NULL
SELECT percentile_approx(x, 0.5) FROM (VALUES (10), (1000), (1000), (1000)) v (x);
--| 340.0
