-- A value that its column would wrap or lose fails the statement, which writes nothing.

CREATE TABLE t (i INT, d DECIMAL(5,2), v VARCHAR(3), day DATE, ok BOOLEAN, f FLOAT);

INSERT INTO t (i) VALUES (1), (3000000000);
-- error: DataError: column 'i' is int, and cannot hold 3000000000, which is out of range

INSERT INTO t (d) VALUES (12345.67);
-- error: DataError: column 'd' is decimal(5,2), and cannot hold 12345.67

INSERT INTO t (d) VALUES (999.995);
-- error: DataError: cannot hold 999.995

INSERT INTO t (i) VALUES (1), (NULL), ('seven');
-- error: DataError: cannot hold 'seven', which is not a valid int

INSERT INTO t (i) VALUES (1.5);
-- error: DataError: cannot hold 1.5, which has a fraction

INSERT INTO t (i) VALUES ('1.5');
-- error: DataError: cannot hold '1.5', which has a fraction

INSERT INTO t (i) VALUES (CAST('NaN' AS DOUBLE));
-- error: DataError: cannot hold NaN

INSERT INTO t (v) VALUES ('abcd');
-- error: DataError: cannot hold 'abcd', which is too long

INSERT INTO t (v) VALUES (1234);
-- error: DataError: cannot hold '1234', which is too long

INSERT INTO t (day) VALUES ('2026-02-30');
-- error: DataError: cannot hold '2026-02-30', which is not a valid date

INSERT INTO t (ok) VALUES ('maybe');
-- error: DataError: cannot hold 'maybe', which is neither true nor false

INSERT INTO t (ok) VALUES (2);
-- error: DataError: cannot hold 2, which is neither 0 nor 1

INSERT INTO t (f) VALUES (1e300);
-- error: DataError: cannot hold 1.0E300, which is out of range

INSERT INTO t (f) VALUES (16777217);
-- error: DataError: cannot hold 16777217, which has too many digits

SELECT count(*) FROM t;
--| 0

-- Rounding a fraction, dropping spaces and reading a word for "no value" lose nothing.

INSERT INTO t VALUES
  (2.0, 1.239, 'äöü  ', '2026-02-03 10:00:00', 'TRUE', 0.1),
  (' 7 ', '', 12, '-', 0, 'NULL');

SELECT * FROM t;
--| 2	1.24	äöü	2026-02-03	true	0.1
--| 7	NULL	12	NULL	false	NULL

-- Only the rows that are written are checked.

CREATE TABLE raw (id INT, n BIGINT, s STRING);

INSERT INTO raw VALUES (1, 10, '5'), (2, 3000000000, 'many');

CREATE TABLE small (id INT, n INT);

INSERT INTO small SELECT id, s FROM raw;
-- error: DataError: column 'n' is int, and cannot hold 'many'

INSERT INTO small SELECT id, n FROM raw WHERE id = 1;

INSERT INTO small SELECT raw.id, raw.s FROM raw JOIN t ON t.i = raw.id + 6;

INSERT INTO small SELECT id, CASE WHEN id = 1 THEN n END FROM raw;

INSERT INTO small SELECT id, n FROM raw ORDER BY id LIMIT 1;

SELECT n, count(*) FROM small GROUP BY n;
--| 10	3
--| 5	1
--| NULL	1

FROM raw
INSERT OVERWRITE TABLE small SELECT id, id
INSERT INTO t (i) SELECT n;
-- error: DataError: column 'i' is int, and cannot hold 3000000000

SELECT count(*) FROM small;
--| 5

FROM raw
INSERT OVERWRITE TABLE small SELECT id, n WHERE id = 1
INSERT INTO t (v) SELECT s WHERE id = 1;

UPDATE small SET n = n * 1000000000L;
-- error: DataError: column 'n' is int, and cannot hold 10000000000

UPDATE small SET n = 3000000000 WHERE id = 99;

MERGE INTO small USING raw ON small.id = raw.id
WHEN MATCHED THEN UPDATE SET n = raw.s
WHEN NOT MATCHED THEN INSERT VALUES (raw.id, raw.n);
-- error: DataError: column 'n' is int, and cannot hold 3000000000

MERGE INTO small USING raw ON small.id = raw.id
WHEN MATCHED THEN UPDATE SET n = raw.s
WHEN NOT MATCHED THEN INSERT VALUES (raw.id, 0);

SELECT * FROM small;
--| 1	5
--| 2	0

-- Partition values and defaults.

CREATE TABLE parts (a INT, b VARCHAR(2) DEFAULT 'abc') PARTITIONED BY (k TINYINT, c CHAR(2));

INSERT INTO parts PARTITION (k = 300, c = 'us') VALUES (1, 'x');
-- error: SemanticError: in the column 'k', the partition value '300' is not a valid tinyint

INSERT INTO parts PARTITION (k = 1, c = 'usa') VALUES (1, 'x');
-- error: SemanticError: column 'c' is char(2), and cannot hold 'usa'

INSERT INTO parts VALUES (1, 'x', 300, 'us');
-- error: DataError: column 'k' is tinyint, and cannot hold 300

INSERT INTO parts VALUES (1, DEFAULT, 1, 'us');
-- error: DataError: column 'b' is varchar(2), and cannot hold 'abc'

SHOW PARTITIONS parts;

-- Nested values.

CREATE TABLE nested (a ARRAY<ARRAY<TINYINT>>, m MAP<INT, VARCHAR(1)>, s STRUCT<x: INT, y: STRING>);

INSERT INTO nested (a) VALUES (array(NULL, array(1, NULL, 500)));
-- error: DataError: cannot hold 500

INSERT INTO nested (m) VALUES (map(1, 'ab'));
-- error: DataError: cannot hold 'ab'

INSERT INTO nested (m) VALUES (map('1', 'a', '01', 'b'));
-- error: DataError: has keys that would become equal

INSERT INTO nested (s) VALUES (struct('a', 1));
-- error: DataError: cannot hold 'a'

INSERT INTO nested (s) VALUES (named_struct('y', 1, 'z', 2));
-- error: SemanticError: would store the field 'y' as 'x'

INSERT INTO nested VALUES (array(array(1, NULL)), map('1', 'a'), named_struct('y', 2, 'x', 1));

SELECT * FROM nested;
--| [[1,null]]	{1:"a"}	{"x":1,"y":"2"}

-- A CAST follows warre.overflow, on the rows that reach it.

SELECT CAST(n AS INT) FROM raw;
-- error: DataError: the value 3000000000 of n overflows int

SELECT CAST('3000000000' AS INT);
-- error: DataError: overflows int

SELECT CAST(12345.67 AS DECIMAL(5,2));
-- error: DataError: overflows decimal(5,2)

SELECT substr('abc', n) FROM raw;
-- error: DataError: the value 3000000000 of n overflows int

SELECT CAST(1e19 AS BIGINT);
-- error: DataError: overflows bigint

SELECT CAST(s AS INT), CAST(1.9 AS INT), if(id = 1, CAST(n AS INT), 0) FROM raw;
--| 5	1	10
--| NULL	1	0

SELECT id FROM raw WHERE id = 1 AND CAST(n AS INT) > 0;
--| 1

SELECT id FROM (SELECT raw.* FROM raw JOIN t ON t.i = raw.id + 6) r WHERE CAST(n AS INT) > 0;
--| 1

SELECT raw.id FROM raw JOIN small ON small.id = raw.id WHERE CAST(raw.n AS INT) = 10;
-- error: DataError: overflows int

SET warre.overflow=hive;

SELECT CAST(n AS INT) FROM raw;
--| 10
--| -1294967296

INSERT INTO small SELECT id, n FROM raw;
-- error: DataError: cannot hold 3000000000

SET warre.dialect=hive;

INSERT OVERWRITE TABLE t VALUES (3000000000, 12345.67, 'abcd', 'never', 2, 16777217);

SELECT * FROM t;
--| -1294967296	NULL	abc	NULL	true	1.6777216E7
