-- file: logs/access.log
--| 1
-- file: logs/access.log.1.gz
--| 2
-- file: logs/error.log
--| 100
-- file: logs/_access.log
--| 200

-- A file or a glob makes a table external and read-only.
CREATE TABLE access (n INT) LOCATION 'logs/*access.log*';

CREATE TABLE errors (n INT) LOCATION 'logs/error.log';

SELECT sum(n) FROM access UNION ALL SELECT sum(n) FROM errors;
--| 3
--| 100

-- file: logs/access.log.2
--| 4

SELECT sum(n) FROM access;
--| 7

SHOW CREATE TABLE access;
-- contains: CREATE EXTERNAL TABLE
-- contains: {{dir}}/logs/*access.log*

INSERT OVERWRITE TABLE access VALUES (1);
-- error: SemanticError: read-only, since its LOCATION is a glob

LOAD DATA LOCAL INPATH 'logs/access.log' OVERWRITE INTO TABLE errors;
-- error: SemanticError: read-only, since its LOCATION is a file

ALTER TABLE errors SET TBLPROPERTIES ('EXTERNAL' = 'FALSE');
-- error: SemanticError: must be external

EXPORT TABLE access TO 'export';

IMPORT TABLE copy FROM 'export';

INSERT INTO copy VALUES (10);

SELECT sum(n) FROM copy;
--| 17

DROP TABLE errors PURGE;

ALTER TABLE access SET LOCATION '{{dir}}/logs/{error,access}.log';

SELECT sum(n) FROM access;
--| 101

ALTER TABLE access SET LOCATION '{{dir}}/logs';

INSERT INTO access VALUES (1000);

SELECT sum(n) FROM access;
--| 1107

CREATE TABLE later (n INT) LOCATION 'later/*.log';
-- warning: no files match

SELECT count(*) FROM later;
--| 0
-- warning: no files match

-- What exists under a name is not a pattern.
-- file: odd[1]{a,b}/x.log
--| 5
-- file: odd1a/x.log
--| 6

CREATE EXTERNAL TABLE odd (n INT) LOCATION 'odd[1]{a,b}';

CREATE EXTERNAL TABLE odd_logs (n INT) LOCATION 'odd[1]{a,b}/*.log';

INSERT INTO odd VALUES (7);

SELECT sum(n) FROM odd UNION ALL SELECT sum(n) FROM odd_logs;
--| 12
--| 5

-- A glob's partitions are in the paths that it matches.
-- file: days/Day=1/a.log
--| 1
-- file: days/Day=1/a.txt
--| 10
-- file: days/day=02/deep/b.log
--| 2

CREATE TABLE days (n INT) PARTITIONED BY (day INT) LOCATION 'days/**/*.log';

SELECT * FROM days;
--| 1	1
--| 2	2

SELECT n FROM days WHERE day = 2;
--| 2

ALTER TABLE days DROP PARTITION (day = 1);
-- error: SemanticError: read-only

-- A table over one file does not keep it in the table that owns it.
-- file: owned/a
--| 1

CREATE TABLE owner (n INT) LOCATION 'owned';

CREATE TABLE one (n INT) LOCATION 'owned/a';

INSERT OVERWRITE TABLE owner VALUES (2);
-- warning: that Warre did not write were moved

SELECT * FROM owner;
--| 2

SELECT * FROM one;
-- error: StorageError: is missing

-- After a compaction, a base and its deltas hold the same rows.
-- file: acid/base_0000002_v0000019/000000_0
--| 1

-- file: acid/delta_0000001_0000001_0000/000000_0
--| 1

CREATE EXTERNAL TABLE acid (n INT) LOCATION 'acid';

SELECT * FROM acid;
-- error: Unsupported: the folder base_0000002 of a transactional Hive table
