CREATE TABLE t (n INT) PARTITIONED BY (site STRING, hr INT);

ALTER TABLE t ADD PARTITION (hr = '07', site = 'a/b') PARTITION (site = 'c', hr = 9)
PARTITION (site = 'c', hr = 10) PARTITION (site = 01.50, hr = -1);

ALTER TABLE t ADD IF NOT EXISTS PARTITION (site = 'c', hr = 9);

-- One that fails takes the others of its statement with it.
ALTER TABLE t ADD PARTITION (site = 'new', hr = 1) PARTITION (site = 'c', hr = 9);
-- error: SemanticError: already has the partition site=c/hr=9

SHOW PARTITIONS t;
-- ordered
--| site=1.5/hr=-1
--| site=a%2Fb/hr=7
--| site=c/hr=10
--| site=c/hr=9

SHOW PARTITIONS t PARTITION (hr = '007');
--| site=a%2Fb/hr=7

DESCRIBE t PARTITION (site = 'c', hr = 9) n;
--| n	int	

DESCRIBE t PARTITION (site = 'c', hr = 8);
-- error: SemanticError: has no partition

ALTER TABLE t ADD PARTITION (site = 'c');
-- error: SemanticError: needs a value for hr

ALTER TABLE t ADD PARTITION (site = 'c', hrs = 1);
-- error: SemanticError: did you mean 'hr'?

ALTER TABLE t ADD PARTITION (site = 'c', hr = 'noon');
-- error: SemanticError: not a valid int

ALTER TABLE t ADD PARTITION (site = '__HIVE_DEFAULT_PARTITION__', hr = 1);
-- error: SemanticError: is reserved

INSERT INTO t PARTITION (site, hr) SELECT 1, 'c', CAST(NULL AS INT);

-- An empty variable must not drop the partition of NULL.
ALTER TABLE t DROP PARTITION (hr = '');
-- error: SemanticError: needs a value

-- Numbers compare as numbers, and NULL is in no range.
ALTER TABLE t DROP PARTITION (hr > '0', hr < 9.4), PARTITION (site <> 'c');

SHOW PARTITIONS t;
--| site=c/hr=10
--| site=c/hr=__HIVE_DEFAULT_PARTITION__

ALTER TABLE t DROP PARTITION (hr = '__HIVE_DEFAULT_PARTITION__');
ALTER TABLE t DROP PARTITION (hr = 99);
SET hive.exec.drop.ignorenonexistent=false;

ALTER TABLE t DROP PARTITION (hr = 10), PARTITION (hr = 99);
-- error: SemanticError: has no partition (hr = '99')

SHOW PARTITIONS t;
--| site=c/hr=10

-- A table that named no format can be pointed at Hive's default text.
-- file: old/part-0
--| 42

ALTER TABLE t ADD PARTITION (site = 'old', hr = 0) LOCATION '{{dir}}/old';

SELECT * FROM t;
--| 42	old	0

CREATE TABLE days (n INT) PARTITIONED BY (day DATE) STORED AS TEXTFILE;

-- file: warehouse/days/day=2024-01-31/a
--| 1

-- file: warehouse/days/2024/02/01/a
--| 2

-- A partition's relative LOCATION starts at its table's.
ALTER TABLE days ADD PARTITION (day = '2024-2-1') LOCATION '2024/02/01';

MSCK TABLE days;
--| Partitions not in metastore:	days:day=2024-01-31

MSCK REPAIR TABLE days;
--| Partitions not in metastore:	days:day=2024-01-31
--| Repair: Added partition to metastore days:day=2024-01-31

MSCK REPAIR TABLE days;

SELECT * FROM days;
--| 1	2024-01-31
--| 2	2024-02-01

CREATE TABLE flat (n INT);

SHOW PARTITIONS flat;
-- error: SemanticError: not a partitioned table

-- The partition of NULL reads as NULL, and answers to Hive's name for it.
CREATE TABLE by_site (n INT) PARTITIONED BY (site STRING);
INSERT INTO by_site PARTITION (site) VALUES (1, NULL), (2, 'a'), (3, 'b');
SELECT * FROM by_site WHERE site = '__HIVE_DEFAULT_PARTITION__';
--| 1	NULL
SELECT n FROM by_site WHERE site NOT IN ('a', '__HIVE_DEFAULT_PARTITION__');
--| 3

-- As in Hive, a star among a function's arguments leaves out the partition columns.
SELECT array(*), hash(t.*) FROM by_site t WHERE site = 'a';
--| [2]	2
