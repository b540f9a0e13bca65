CREATE TABLE t (n INT, s STRING, b BOOLEAN, x BINARY, a ARRAY<INT>) PARTITIONED BY (p INT);
INSERT INTO t PARTITION (p = 1)
SELECT n, s, n > 1, CAST(s AS BINARY), array(n) FROM (VALUES (1, 'ab'), (5, 'abcd'), (5, NULL)) v (n, s);
INSERT INTO t PARTITION (p = 2) SELECT 9, 'z', false, CAST('z' AS BINARY), array(9);

ANALYZE TABLE t COMPUTE STATISTICS NOSCAN;
DESCRIBE FORMATTED t;
-- contains: numPartitions	2
-- lacks: numRows

ANALYZE TABLE t PARTITION (p = 1) COMPUTE STATISTICS FOR COLUMNS;
DESCRIBE FORMATTED t PARTITION (p = 1);
-- contains: numRows	3
DESCRIBE FORMATTED t PARTITION (p = 1) n;
-- contains: min	1
-- contains: max	5
-- contains: distinct_count	2
DESCRIBE FORMATTED t PARTITION (p = 1) s;
-- contains: num_nulls	1
-- contains: avg_col_len	3.0
-- contains: max_col_len	4
DESCRIBE FORMATTED t PARTITION (p = 1) b;
-- contains: num_trues	2
-- contains: num_falses	1

-- The table has a count once each partition has one.
DESCRIBE FORMATTED t;
-- lacks: numRows
ANALYZE TABLE t PARTITION (p) COMPUTE STATISTICS;
DESCRIBE EXTENDED t;
-- contains: numRows=4

-- Figures follow a rename, and go when the files change.
ALTER TABLE t CHANGE n m INT;
ALTER TABLE t PARTITION (p = 1) UPDATE STATISTICS FOR COLUMN m SET ('numDVs' = '7');
DESCRIBE FORMATTED t PARTITION (p = 1) n;
-- contains: max	5
-- contains: distinct_count	7
INSERT INTO t PARTITION (p = 1) SELECT 9, 'z', false, CAST('z' AS BINARY), array(9);
DESCRIBE FORMATTED t PARTITION (p = 1);
-- lacks: numRows

-- No answer depends on them.
ALTER TABLE t PARTITION (p = 2) UPDATE STATISTICS SET ('numRows' = '100');
DESCRIBE FORMATTED t PARTITION (p = 2);
-- contains: numRows	100
SELECT count(*) FROM t WHERE p = 2;
--| 1

ALTER TABLE t PARTITION (p = 2) UPDATE STATISTICS SET ('numRows' = 'many');
-- error: SemanticError: must be a number
ANALYZE TABLE t PARTITION (p = 3) COMPUTE STATISTICS;
-- error: SemanticError: has no partition
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS a;
-- error: SemanticError: primitive types
