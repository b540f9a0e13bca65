-- One instant in two zones is one value, and so is one map in two orders.

SET warre.dialect=trino;
CREATE VIEW texts AS SELECT * FROM (VALUES '2024-01-01 12:00 UTC', '2024-01-01 13:00 Europe/Paris', '2024-01-01 20:00 Asia/Tokyo', NULL) v (s);

SELECT to_unixtime(t), count(*) FROM (SELECT CAST(s AS timestamp with time zone) t FROM texts) GROUP BY t;
--| 1.7041104E9	2
--| 1.7041068E9	1
--| NULL	1

SELECT timezone_hour(t), count(*) FROM (VALUES TIMESTAMP '2024-01-01 20:00 Asia/Tokyo') v (t) GROUP BY ROLLUP (t) ORDER BY t;
-- ordered
--| 9	1
--| NULL	1

WITH times AS (SELECT CAST(s AS timestamp with time zone) t FROM texts)
SELECT (SELECT count(*) FROM (SELECT DISTINCT t FROM times)),
  (SELECT count(*) FROM (SELECT DISTINCT ARRAY[ROW(1, t)] FROM times)),
  (SELECT count(*) FROM (SELECT t FROM times UNION SELECT t AT TIME ZONE 'America/Lima' FROM times)),
  (SELECT count(*) FROM (SELECT t FROM times INTERSECT SELECT t AT TIME ZONE 'America/Lima' FROM times)),
  (SELECT count(*) FROM (SELECT t FROM times EXCEPT ALL SELECT TIMESTAMP '2024-01-01 14:00 +02:00')),
  (SELECT count(*) FROM times a JOIN times b USING (t)),
  (SELECT count(*) FROM times a JOIN times b ON ARRAY[a.t] = ARRAY[b.t]),
  (SELECT count(*) FROM times WHERE t IN (SELECT TIMESTAMP '2024-01-01 14:00 +02:00'));
--| 3	3	3	3	3	5	5	2

SELECT cardinality(array_agg(DISTINCT t)), cardinality(array_distinct(array_agg(t))), count(DISTINCT ARRAY[t]),
  contains(array_agg(t), TIMESTAMP '2024-01-01 14:00 +02:00')
FROM (SELECT CAST(s AS timestamp with time zone) t FROM texts);
--| 3	3	3	true

SELECT m[1], count(*) FROM (VALUES map(ARRAY[1, 2], ARRAY[3, 4]), map(ARRAY[2, 1], ARRAY[4, 3])) v (m) GROUP BY m;
--| 3	2

-- Text that meets a CHAR becomes one, and a CHAR keeps its padding wherever it becomes text.

SELECT length(coalesce(c, 'bb')), length(if(c = 'b', c, 'bbbb')), typeof(c || 'x'), c || 'x ' = 'a  x', array_join(ARRAY[c, 'b'], '|') || '.'
FROM (VALUES CAST('a' AS char(3))) v (c);
--| 3	4	char(4)	true	a  |b  .

SELECT x || '.' FROM (SELECT CAST('a' AS char(3)) x UNION SELECT 'a' UNION SELECT 'bb');
--| a  .
--| bb .

CREATE TABLE stored (v STRING, c CHAR(2));
INSERT INTO stored SELECT c, c FROM (VALUES CAST('a' AS char(3))) v (c);
SELECT length(v), length(c) FROM stored;
--| 3	2
