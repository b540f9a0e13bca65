CREATE TABLE hits (n INT) PARTITIONED BY (day INT, hr INT);
INSERT INTO hits VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1), (4, 2, 2), (5, 3, 3);
INSERT INTO hits VALUES (6, 1, 1), (7, 1, 2);

ALTER TABLE hits PARTITION (day = 1, hr = 1) CONCATENATE;
SELECT hr, count(DISTINCT input__file__name), sum(n) FROM hits WHERE day = 1 GROUP BY hr;
--| 1	1	7
--| 2	2	9
ALTER TABLE hits PARTITION (day = 1, hr = 2) COMPACT 'major' AND WAIT;
SELECT count(DISTINCT input__file__name), sum(n) FROM hits;
--| 5	28
ALTER TABLE hits CONCATENATE;
-- error: SemanticError: needs a value for day, hr
ALTER TABLE hits PARTITION (day = 9, hr = 9) COMPACT 'minor';
-- error: SemanticError: has no partition

TRUNCATE TABLE hits PARTITION (day = 1, hr = 1);
TRUNCATE TABLE hits PARTITION (day, hr = 2);
TRUNCATE TABLE hits PARTITION (day = 9);
SELECT n FROM hits;
--| 3
--| 5
TRUNCATE TABLE hits PARTITION (day = 9, hr = 9);
-- error: SemanticError: has no partition
TRUNCATE TABLE hits PARTITION (dy);
-- error: SemanticError: did you mean 'day'?
TRUNCATE TABLE hits COLUMNS (n);
-- error: Unsupported: COLUMNS
TRUNCATE TABLE hits;
SELECT count(*) FROM hits;
--| 0
SHOW PARTITIONS hits PARTITION (day = 3);
--| day=3/hr=3

CREATE TABLE plain AS SELECT 1 AS n;
TRUNCATE TABLE plain PARTITION (day = 1);
-- error: SemanticError: not a partitioned table
TRUNCATE plain;
SELECT * FROM plain;

CREATE EXTERNAL TABLE theirs (n INT);
TRUNCATE TABLE theirs;
-- error: SemanticError: not a managed table
