-- file: folds.py
--| from dataclasses import dataclass, field
--| from decimal import Decimal
--|
--| import warre
--|
--|
--| class Total:
--|     """Adds whole numbers."""
--|
--|     total = 0
--|
--|     def update(self, n: int):
--|         self.total += n
--|
--|     def merge(self, other):
--|         self.total += other.total
--|
--|     def result(self) -> int:
--|         return self.total
--|
--|
--| @dataclass
--| class Seen:
--|     values: list = field(default_factory=list)
--|
--|     def update(self, n: int | None):
--|         self.values.append(-1 if n is None else n)
--|
--|     def merge(self, other):
--|         self.values += other.values
--|
--|     def result(self) -> list[int]:
--|         self.values.sort()
--|         return self.values
--|
--|
--| class Rows(Total):
--|     def update(self):
--|         self.total += 1
--|
--|
--| @warre.udaf(returns="decimal(9,2)")
--| class Cost(Total):
--|     def update(self, n: int, price: Decimal = Decimal(1)):
--|         self.total += n * price
--|
--|     def result(self):
--|         return self.total or None
--|
--|
--| def twice(n: int) -> int:
--|     return 2 * n

CREATE TEMPORARY FUNCTION total AS 'folds.Total';
CREATE TEMPORARY FUNCTION seen AS 'folds.Seen';
CREATE TEMPORARY FUNCTION row_count AS 'folds.Rows';
CREATE TEMPORARY FUNCTION cost AS 'folds.Cost';
CREATE TEMPORARY FUNCTION twice AS 'folds.twice';
CREATE TABLE t (id INT, k STRING, n INT);
INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', NULL);
INSERT INTO t VALUES (4, 'a', 2), (5, NULL, 7), (6, 'a', NULL);

DESCRIBE FUNCTION total;
-- contains: Adds whole numbers.

SELECT k, total(n), seen(n), row_count(), cost(n, 0.125BD), cost(n), max(n) FROM t GROUP BY k;
--| a	5	[-1,1,2,2]	4	0.63	5.00	2
--| b	0	[-1]	1	NULL	NULL	NULL
--| NULL	7	[7]	1	0.88	7.00	7

SELECT total(n), row_count() FROM t;
--| 12	6

SELECT row_count() FROM t;
--| 6

SELECT total(3), seen(NULL);
--| 3	[-1]

-- Over no rows, the result is that of a new instance.
SELECT total(n), seen(n), cost(n), count(*) FROM t WHERE id > 9;
--| 0	[]	NULL	0

SELECT k, total(n) FROM t WHERE id > 9 GROUP BY k;

SELECT k, total(DISTINCT n), seen(DISTINCT n), total(n), count(DISTINCT id) FROM t GROUP BY k;
--| a	3	[-1,1,2]	5	4
--| b	0	[-1]	0	1
--| NULL	7	[7]	7	1

SELECT seen(DISTINCT n) FROM t;
--| [-1,1,2,7]

SELECT seen(n) FILTER (WHERE id > 4), row_count() FILTER (WHERE k = 'a') FROM t;
--| [-1,7]	4

SELECT k, twice(total(twice(n))) FROM t GROUP BY k HAVING total(n) > 0 ORDER BY total(n) DESC;
-- ordered
--| NULL	28
--| a	20

SELECT k, id > 2, grouping(k), total(n), total(DISTINCT n), count(*)
FROM t WHERE k IS NOT NULL GROUP BY ROLLUP (k, id > 2);
--| a	false	0	3	3	2
--| a	true	0	2	2	2
--| b	true	0	0	0	1
--| a	NULL	0	5	3	4
--| b	NULL	0	0	0	1
--| NULL	NULL	1	5	3	5

SELECT k, seen(n) FROM t WHERE k IS NOT NULL GROUP BY CUBE (k);
--| a	[-1,1,2,2]
--| b	[-1]
--| NULL	[-1,-1,1,2,2]

SELECT k, total(n) FROM t WHERE id > 9 GROUP BY ROLLUP (k);
--| NULL	0

SELECT array(k), total(n) FROM t WHERE k IS NOT NULL GROUP BY array(k);
--| ["a"]	5
--| ["b"]	0

SELECT a.k, total(b.n) FROM t a JOIN t b ON a.k = b.k GROUP BY a.k;
--| a	20
--| b	0

SELECT id, (SELECT total(n) FROM t i WHERE i.k = o.k), (SELECT seen(n) FROM t i WHERE i.id < o.id)
FROM t o WHERE id IN (1, 5);
--| 1	5	[]
--| 5	0	[-1,1,2,2]

SELECT id, total(n) OVER (PARTITION BY k), row_count() OVER (), seen(n) OVER (ORDER BY id),
  seen(n) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING),
  total(DISTINCT n) OVER (PARTITION BY k), total(n) OVER (ORDER BY n RANGE 1 PRECEDING)
FROM t;
--| 1	5	6	[1]	[-1,2]	3	1
--| 2	5	6	[1,2]	[-1,2]	3	5
--| 3	0	6	[-1,1,2]	[2,7]	0	0
--| 4	5	6	[-1,1,2,2]	[-1,7]	3	5
--| 5	7	6	[-1,1,2,2,7]	[-1]	7	7
--| 6	5	6	[-1,-1,1,2,2,7]	[]	3	0

SELECT k, total(total(n)) OVER (ORDER BY k) FROM t GROUP BY k;
--| NULL	7
--| a	12
--| b	12

SELECT id FROM t WHERE total(n) > 1;
-- error: SemanticError: total

SELECT total(n, n) FROM t;
-- error: SemanticError: total takes (bigint), but was given (int, int)

SELECT twice(n) OVER () FROM t;
-- error: SemanticError: twice

EXPLAIN SELECT total(n) FROM t;
-- contains: total(CAST(n AS bigint))

EXPLAIN SELECT total(n) OVER () FROM t;
-- contains: total(CAST(n AS bigint))
