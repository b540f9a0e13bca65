CREATE TABLE t (n tinyint, d decimal(4,1), c char(3), s string, day date);

INSERT INTO t VALUES (44, 1.5, 'ab', '010', '2020-01-02'), (NULL, NULL, NULL, NULL, NULL);

-- A constant that does not fit the column's type keeps its value.
SELECT n = 44, n = 300, n < 44.5, n = '44', n < '44.5', d = 1.50, d < 1.54, d < 1000 FROM t;
--| true	false	true	true	true	true	true	true
--| NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL

SELECT c = 'ab  ', c = 'abcd', s = 10, s = '10', day = '2020-01-02', day < timestamp '2020-01-02 00:00:01', day = timestamp '2020-01-02 00:00:00' FROM t;
--| true	false	true	false	true	true	true
--| NULL	NULL	NULL	NULL	NULL	NULL	NULL

SELECT n IN (44, 300), n IN (300), n IN (1, NULL), n NOT IN (44, NULL), 44 IN (n, 1), d IN (1.5, 2), s IN (10), day IN ('2020-01-02'), (n, s) IN ((44, '010'), (1, 'x')) FROM t;
--| true	false	NULL	false	true	true	true	true	true
--| NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	false

SELECT n <=> NULL, n <=> 44, n IS NULL, (n > 1) IS NOT TRUE, n > 1 OR true, n > 1 AND false, NOT n > 1 FROM t;
--| false	true	false	false	true	false	false
--| true	false	true	true	true	false	NULL

SELECT cast('NaN' AS double) = cast('NaN' AS double), cast('NaN' AS double) > 1e308, 0.0D = -0.0D, true = 1, true > false, null = null;
--| true	true	true	true	true	NULL

SELECT struct(1, 'b') > struct(1, 'a'), struct(1, 2) <= struct(1L, 2.0), array(1, 2) < array(1, 2, 0), array(2) >= array(1, 5), map(1, 2, 3, 4) = map(3, 4, 1, 2), array(1) < NULL;
--| true	true	true	true	true	NULL

SELECT array(1) = 1;
-- error: SemanticError: = cannot mix array<int> with int

SELECT if(n > 1, 1, 'a'), coalesce(n, d, 0), nvl(s, 'none'), nullif(n, 44.0), nullif(n, 1), greatest(n, 50), least(n, d) FROM t;
--| 1	44.0	010	NULL	44	50	1.5
--| a	0.0	none	NULL	NULL	NULL	NULL

SELECT greatest(1D, cast('NaN' AS double)), least(1D, cast('NaN' AS double)), greatest(1, '2', 3.5), greatest(10L, 'a', date '2001-01-28');
--| NaN	1.0	3.5	a

SELECT if(1, 2, 3);
-- error: SemanticError: if takes (boolean, any value, any value), but was given (int, int, int)

SELECT if(true, 1, false);
-- error: SemanticError: if cannot mix int with boolean

SELECT assert_true(n > 50) FROM t;
-- error: DataError: assert_true(n > 50) failed
