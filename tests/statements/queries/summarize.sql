CREATE TABLE t (n INT, s STRING, tags ARRAY<STRING>);
SUMMARIZE SELECT n FROM t;
--| n	int	NULL	NULL	0	NULL	NULL	NULL	NULL	NULL	0	NULL
INSERT INTO t VALUES (1, 'a', array('x')), (2, 'b', NULL), (3, 'b', NULL), (NULL, 'c', NULL);
SUMMARIZE t;
-- ordered
--| n	int	1	3	3	2.0	1.0	1.0	2.0	3.0	4	25.00
--| s	string	a	c	3	NULL	NULL	NULL	NULL	NULL	4	0.00
--| tags	array<string>	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	4	75.00
SUMMARIZE WITH w AS (SELECT s FROM t) SELECT s, s FROM w UNION ALL SELECT 'z', NULL ORDER BY 1 DESC LIMIT 2;
-- ordered
--| s	string	c	z	2	NULL	NULL	NULL	NULL	NULL	2	0.00
--| s	string	c	c	1	NULL	NULL	NULL	NULL	NULL	2	50.00
SUMMARIZE SELECT nope FROM t;
-- error: SemanticError: column 18: unknown column 'nope'
