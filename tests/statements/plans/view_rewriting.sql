-- settings: default only
CREATE TABLE hits (url STRING, status INT, size INT) PARTITIONED BY (day INT);
INSERT INTO hits VALUES ('/a', 200, 1, 1), ('/a', 404, 2, 1), ('/b', 200, 6, 2), ('/a', 200, 7, 2);
CREATE MATERIALIZED VIEW by_url AS
SELECT url, status, count(*) n, avg(size) mean, approx_count_distinct(size) sizes
FROM hits GROUP BY url, status;

-- The same groups.
EXPLAIN SELECT status, url, count(1) FROM hits WHERE status < 400 GROUP BY status, url;
-- contains: Scan default.by_url
-- lacks: default.hits
SELECT status, url, count(*) FROM hits WHERE status < 400 GROUP BY status, url;
--| 200	/a	2
--| 200	/b	1

-- Fewer groups.
EXPLAIN SELECT status DIV 100, avg(size), approx_count_distinct(size) FROM hits GROUP BY 1;
-- lacks: default.hits
SELECT status DIV 100, avg(size) > 4.6, approx_count_distinct(size) FROM hits GROUP BY 1;
--| 2	true	3
--| 4	false	1
SELECT count(*), avg(size) FROM hits WHERE url = '/nowhere';
--| 0	NULL

-- What the view lacks.
EXPLAIN SELECT count(*) FROM hits WHERE size > 1;
-- lacks: by_url
EXPLAIN SELECT max(size) FROM hits;
-- lacks: by_url

-- A view that only filters.
CREATE MATERIALIZED VIEW errors AS SELECT url, size FROM hits WHERE status >= 400;
EXPLAIN SELECT upper(url), max(size) FROM hits WHERE status >= 400 AND size > 0 GROUP BY 1;
-- contains: Scan default.errors
SELECT upper(url), max(size) FROM hits WHERE status >= 400 AND size > 0 GROUP BY 1;
--| /A	2
EXPLAIN SELECT url FROM hits;
-- lacks: errors

-- A stale view is not read, nor one that is disabled.
SELECT count(*) FROM hits;
--| 4
INSERT INTO hits VALUES ('/c', 200, 1, 3);
SELECT count(*) FROM hits;
--| 5
ALTER MATERIALIZED VIEW by_url REBUILD;
EXPLAIN SELECT count(*) FROM hits;
-- contains: by_url
SET hive.materializedview.rewriting=false;
EXPLAIN SELECT count(*) FROM hits;
-- lacks: by_url
RESET;
ALTER MATERIALIZED VIEW by_url DISABLE REWRITE;
EXPLAIN SELECT count(*) FROM hits;
-- lacks: by_url
