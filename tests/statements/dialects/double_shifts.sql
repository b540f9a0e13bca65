-- A time that is already in the session's zone is not taken for UTC's.

CREATE TABLE t (ms BIGINT, utc TIMESTAMP);
INSERT INTO t VALUES (1700000000000, '2023-11-14 22:13:20');

SELECT from_utc_timestamp(ts, 'Asia/Tokyo') FROM (SELECT CAST(ms AS TIMESTAMP) ts FROM t) a;
-- error: SemanticError: would shift 'ts' twice

WITH a AS (SELECT from_unixtime(ms DIV 1000) ts FROM t)
SELECT from_utc_timestamp(x.ts, 'Asia/Tokyo') FROM a x JOIN a y ON x.ts = y.ts;
-- error: SemanticError: would shift 'ts' twice

SELECT from_utc_timestamp(ts, 'Asia/Tokyo'), from_utc_timestamp(ms, 'Asia/Tokyo')
FROM (SELECT CAST(CAST(utc AS STRING) AS TIMESTAMP) ts, ms FROM t) a;
--| 2023-11-15 07:13:20	2023-11-15 07:13:20

SELECT from_utc_timestamp(ts, 'Asia/Tokyo'),
  from_utc_timestamp(from_unixtime(unix_timestamp('14.11.2023 22:13', 'dd.MM.yyyy HH:mm')), 'UTC')
FROM (SELECT from_unixtime(unix_timestamp(utc)) ts FROM t) a;
--| 2023-11-15 07:13:20	2023-11-14 22:13:00

SET TIME ZONE 'UTC';
SELECT from_utc_timestamp(ts, 'Asia/Tokyo') FROM (SELECT CAST(ms AS TIMESTAMP) ts FROM t) a;
--| 2023-11-15 07:13:20
