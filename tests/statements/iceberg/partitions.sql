CREATE TABLE days (id INT) PARTITIONED BY (day STRING) STORED BY ICEBERG;
INSERT INTO days VALUES (1, 'mon'), (2, 'tue'), (3, ''), (4, NULL), (5, '../a/b');
INSERT INTO days PARTITION (day = 'mon') VALUES (6);
SHOW PARTITIONS days;
--| day=
--| day=..%2Fa%2Fb
--| day=mon
--| day=null
--| day=tue

SELECT id FROM days WHERE day = '' OR day = 'tue';
--| 2
--| 3

-- As in Hive, an overwrite replaces the partitions that it writes or names.
INSERT OVERWRITE TABLE days VALUES (7, 'mon');
INSERT OVERWRITE TABLE days PARTITION (day = 'tue') SELECT 1 WHERE false;
INSERT OVERWRITE TABLE days PARTITION (day) VALUES (8, NULL);
TRUNCATE TABLE days PARTITION (day = '../a/b');
UPDATE days SET day = 'wed' WHERE id = 3;
SELECT * FROM days;
--| 7	mon
--| 8	NULL
--| 3	wed

INSERT INTO days PARTITION (id = 1) VALUES ('x');
-- error: SemanticError: partitioned by day, not by 'id'

-- Old files keep their partitioning until they are compacted.
ALTER TABLE days SET PARTITION SPEC (truncate(2, day), id);
INSERT INTO days VALUES (9, 'mon');
SELECT id FROM days WHERE day = 'mon';
--| 7
--| 9

INSERT OVERWRITE TABLE days VALUES (9, 'mob');
-- error: SemanticError: run OPTIMIZE

OPTIMIZE days;
INSERT OVERWRITE TABLE days VALUES (9, 'mob');
SELECT `partition`, record_count FROM `days$partitions`;
--| day_trunc=mo/id=7	1
--| day_trunc=mo/id=9	1
--| day_trunc=null/id=8	1
--| day_trunc=we/id=3	1

CREATE TABLE events (id BIGINT, ts TIMESTAMP, day DATE, price DECIMAL(9, 2), tag STRING)
PARTITIONED BY SPEC (bucket(16, id), hours(ts), month(day), truncate(price, 50), bucket(16, tag))
STORED BY ICEBERG;
INSERT INTO events VALUES (34, '1969-12-31 23:30:00', '1969-12-31', -10.65, 'iceberg'),
  (NULL, NULL, NULL, NULL, NULL);

-- The hashes of 34 and 'iceberg' are examples in Iceberg's specification.
SHOW PARTITIONS events;
--| id_bucket=3/ts_hour=1969-12-31-23/day_month=1969-12/price_trunc=-11.00/tag_bucket=9
--| id_bucket=null/ts_hour=null/day_month=null/price_trunc=null/tag_bucket=null

SELECT id FROM events WHERE id IN (34, 35) AND ts > '1969-12-31 23:29:59' AND day < '1970-01-01'
  AND price > -10.66 AND tag = 'iceberg';
--| 34

INSERT OVERWRITE TABLE events SELECT * FROM events;
-- error: SemanticError: would depend on a hash

SHOW CREATE TABLE events;
-- contains: bucket(16, `id`)
-- contains: STORED BY ICEBERG

CREATE TABLE bad (id INT) PARTITIONED BY (day(id)) STORED BY ICEBERG;
-- error: SemanticError: cannot partition by day(id), since its type is int

CREATE TABLE bad (ts TIMESTAMP) PARTITIONED BY (day(ts), hour(ts)) STORED BY ICEBERG;
-- error: SemanticError: twice

CREATE TABLE bad (ts TIMESTAMP) PARTITIONED BY (day(ts));
-- error: SemanticError: needs STORED BY ICEBERG

CREATE TABLE spark (id INT, name STRING, ts TIMESTAMP) USING iceberg PARTITIONED BY (id, days(ts));
ALTER TABLE spark ADD PARTITION FIELD truncate(1, name);
ALTER TABLE spark DROP PARTITION FIELD days(ts);
ALTER TABLE spark REPLACE PARTITION FIELD id WITH years(ts);
INSERT INTO spark VALUES (1, 'ann', '2024-01-31 10:00:00');
SHOW PARTITIONS spark;
--| name_trunc=a/ts_year=2024

ALTER TABLE spark DROP PARTITION FIELD id;
-- error: SemanticError: unknown partition field

CALL system.expire_snapshots('spark');
-- error: Unsupported: use OPTIMIZE, VACUUM

SET warre.dialect=trino;
CREATE TABLE athena WITH (table_type = 'ICEBERG', partitioning = ARRAY['year(d)', 'bucket(n, 2)'])
AS SELECT DATE '2024-05-06' AS d, 34 AS n;
SELECT "partition" FROM "athena$partitions";
--| d_year=2024/n_bucket=1

SELECT n FROM athena FOR TIMESTAMP AS OF current_timestamp + INTERVAL '1' HOUR AS a;
--| 34

CREATE TABLE trino (id bigint NOT NULL, at timestamp(6) with time zone, r row(a array(varchar)))
WITH (format_version = 2, partitioning = ARRAY['bucket(id, 4)']);
INSERT INTO trino (id) VALUES (34);
SELECT "partition" FROM "trino$partitions";
--| id_bucket=3

INSERT INTO trino (id) VALUES (NULL);
-- error: DataError: is NOT NULL

CREATE TABLE hive (at timestamp(3), p varchar) WITH (format = 'ORC', partitioned_by = ARRAY['p']);
INSERT INTO hive VALUES (NULL, 'a');
SHOW PARTITIONS hive;
--| p=a

CREATE TABLE misplaced (p varchar, n bigint) WITH (partitioned_by = ARRAY['p']);
-- error: SemanticError: must name the table's last columns
