-- Partitions are pruned by conversions that may fail, and a partition at fault still fails.
-- settings: default only

SET warre.dialect=trino;

CREATE TABLE p WITH (partitioned_by = ARRAY['y', 'm']) AS
SELECT * FROM (VALUES (1, '2024', '01'), (2, '2024', '03'), (3, '2023', '12')) t (a, y, m);

EXPLAIN SELECT a FROM p WHERE date(y || '-' || m || '-01') > DATE '2024-02-01';
-- contains: 1 of 3 partitions

EXPLAIN SELECT a FROM p WHERE CAST(y AS integer) / 10 = 202 AND date_parse(m, '%m') > DATE '2000-06-01';
-- contains: 1 of 3 partitions

EXPLAIN SELECT a FROM p WHERE try(CAST(m AS integer)) = 3;
-- contains: 1 of 3 partitions

INSERT INTO p VALUES (4, '2024', 'x');

SELECT a FROM p WHERE CAST(m AS integer) = 3;
-- error: DataError: cannot cast 'x' to integer
