CREATE TABLE l (k INT, a STRING);
CREATE TABLE r (b STRING, k BIGINT);
INSERT INTO l VALUES (1, 'a1'), (2, 'a2'), (NULL, 'a0');
INSERT INTO r VALUES ('b2', 2), ('b3', 3), ('b0', NULL);

SELECT * FROM l, r WHERE l.k = r.k;
--| 2	a2	b2	2
SELECT count(*) FROM l CROSS JOIN r JOIN l AS again;
--| 27
SELECT a, b FROM l JOIN r ON l.k <=> r.k;
--| a2	b2
--| a0	b0
SELECT a, b FROM l LEFT OUTER JOIN r ON l.k + 1 < r.k;
--| a1	b3
--| a2	NULL
--| a0	NULL
SELECT * FROM l LEFT SEMI JOIN r ON l.k = r.k AND b = 'b2';
--| 2	a2
SELECT l.a, x.a FROM l LEFT JOIN (r JOIN l x ON r.k = x.k) ON l.k = r.k;
--| a1	NULL
--| a2	a2
--| a0	NULL

-- GROUP BY settles which table's column a name means.
SELECT k, count(*) FROM l JOIN r ON l.k < r.k GROUP BY r.k HAVING k > 2;
--| 3	2

-- USING gives one key, first, from whichever side has it.
SELECT * FROM r JOIN l USING (k);
--| 2	b2	a2
SELECT k, l.k, r.k FROM l FULL JOIN r USING (k) WHERE k IS NOT NULL;
--| 1	1	NULL
--| 2	2	2
--| 3	NULL	3
SELECT k, count(*) FROM l RIGHT JOIN r USING (k) JOIN r other USING (k) GROUP BY k;
--| 2	1
--| 3	1

SELECT k FROM l JOIN r ON l.k = r.k;
-- error: SemanticError: column 'k' is ambiguous: write l.k or r.k
SELECT r.b FROM l LEFT SEMI JOIN r ON l.k = r.k;
-- error: SemanticError: unknown table or alias 'r'
SELECT * FROM l JOIN l;
-- error: SemanticError: two tables are called 'l'
SELECT * FROM l JOIN r USING (a);
-- error: SemanticError: unknown column 'a'
SELECT * FROM (SELECT 1);
--| 1
