-- settings: default only
-- EXPLAIN shows stages, operators, shuffles and the partitions kept.

CREATE TABLE hits (url STRING, status INT) PARTITIONED BY (day INT);
INSERT INTO hits PARTITION (day) VALUES ('/', 200, 1), ('/a', 404, 2), ('/b', 404, 3), ('/', 200, 3);
CREATE TABLE names (code INT, name STRING);
INSERT INTO names VALUES (404, 'not found');

EXPLAIN SELECT url, count(*) FROM hits WHERE day >= 2 AND status = 404 GROUP BY url;
-- contains: Stage 1: map, 1 task
-- contains: Combine [count(*) AS count] by url
-- contains: Scan default.hits [url, status] where status = 404 (2 of 3 partitions
-- contains: Reduce [count(*) AS count] by url
-- lacks: Stage 2
-- lacks: ran

-- A test that mixes partition and data columns still rules partitions out.
EXPLAIN SELECT url FROM hits WHERE (day = 1 AND status = 200) OR (day = 3 AND status = 404);
-- contains: 2 of 3 partitions

EXPLAIN SELECT name FROM hits JOIN names ON status = code;
-- contains: Shuffle from stage 1: broadcast

SET warre.split.size=1;
SET mapreduce.job.reduces=7;
SET hive.auto.convert.join=false;

EXPLAIN ANALYZE SELECT name FROM hits JOIN names ON status = code;
-- contains: ran 3 tasks
-- contains: Partition into 7 by hash
-- contains: Stage 3: reduce, 7 tasks
-- contains: ran 7 tasks
-- lacks: broadcast
-- lacks: bytes spilled

SET warre.memory=16;

EXPLAIN ANALYZE SELECT url FROM hits ORDER BY url;
-- contains: Partition into 7 by range
-- contains: bytes spilled

-- Neither form of EXPLAIN writes.
EXPLAIN ANALYZE INSERT INTO names SELECT status, url FROM hits;
-- contains: Write default.names
-- contains: files written: 3, rows written: 4

SELECT count(*) FROM names;
--| 1

EXPLAIN DROP TABLE names;
-- error: Unsupported: EXPLAIN

-- Hints are obeyed, whatever the sizes and the settings say.
RESET;
SET hive.auto.convert.join=false;

EXPLAIN SELECT /*+ MAPJOIN(h) */ name FROM hits h JOIN names ON status = code;
-- contains: Join inner on status = code
-- contains: Shuffle from stage 1: broadcast
-- contains:       Scan default.names

RESET;

EXPLAIN SELECT /*+ STREAMTABLE(names) */ name FROM hits JOIN names ON status = code;
-- contains:       Scan default.names

-- The keys of a join's small side choose the partitions of its large side.
CREATE TABLE holidays (day INT);
INSERT INTO holidays VALUES (2);

EXPLAIN ANALYZE SELECT url FROM hits JOIN holidays USING (day);
-- contains: 1 of 3 partitions

EXPLAIN ANALYZE SELECT url FROM hits LEFT JOIN holidays USING (day);
-- contains: 3 of 3 partitions
