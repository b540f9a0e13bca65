-- Joins in which some keys match NULL to NULL and others do not.

CREATE TABLE pairs (a INT, b INT);

INSERT INTO pairs VALUES (1, 1), (NULL, 2), (3, NULL), (NULL, NULL);

SELECT x.a, x.b FROM pairs x JOIN pairs y ON x.a <=> y.a AND x.b = y.b;
--| 1	1
--| NULL	2

SELECT x.a, y.b FROM pairs x LEFT JOIN pairs y ON x.a = y.a AND x.b <=> y.b AND x.a + y.a > 0;
--| 1	1
--| 3	NULL
--| NULL	NULL
--| NULL	NULL

SELECT count(*) FROM pairs x FULL JOIN pairs y ON x.a <=> y.a AND x.b <=> y.b AND x.a = y.a;
--| 6
