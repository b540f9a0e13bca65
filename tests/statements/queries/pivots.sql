CREATE TABLE sales (shop INT, season STRING, n INT);
INSERT INTO sales VALUES
  (1, 'dry', 1), (1, 'dry', 2), (1, 'wet', NULL), (2, 'wet', 4), (NULL, 'dry', 5), (2, NULL, 6);

SELECT shop, dry, rain FROM sales PIVOT (sum(n) FOR season IN ('dry', 'wet' AS rain));
--| 2	NULL	4
--| NULL	5	NULL
--| 1	3	NULL

SELECT shop, dry_total, dry_lines
FROM sales PIVOT (sum(n) AS total, count(*) AS lines FOR season IN ('dry'));
--| 2	NULL	NULL
--| NULL	5	1
--| 1	3	2

SELECT `1_dry`, `2_wet` FROM sales PIVOT (sum(n) FOR (shop, season) IN ((1, 'dry'), (2, 'wet')));
--| 3	4

SELECT * FROM sales PIVOT (count(*) FOR season IN ('dry', NULL) GROUP BY shop);
--| 2	NULL	1
--| NULL	1	NULL
--| 1	2	NULL

SELECT * FROM sales PIVOT (n FOR season IN ('dry'));
-- error: SemanticError: PIVOT needs an aggregate

PIVOT sales ON season GROUP BY shop;
--| 2	0	1
--| NULL	1	0
--| 1	2	1

SELECT shop, dry_total FROM (PIVOT sales ON season USING sum(n) AS total GROUP BY shop);
--| 2	NULL
--| NULL	5
--| 1	3

WITH few AS (FROM sales WHERE n < 5) PIVOT few ON season, shop USING max(n);
--| 2	NULL	NULL	4

SELECT `get_sum(n)`, `get_max(n)_1`
FROM (PIVOT (VALUES ('GET', 1), ('get', 2)) t (method, n) ON method USING sum(n), max(n));
--| 1	2

CREATE TABLE wide AS PIVOT sales ON upper(season) USING sum(n);

SELECT sum(dry), sum(wet) FROM wide;
--| 8	4

CREATE VIEW changing AS PIVOT sales ON season;
-- error: SemanticError: must list them with IN

PIVOT range(2001) ON id;
-- error: SemanticError: more than 2,000 columns

CREATE TABLE months (id INT, jan INT, feb BIGINT);
INSERT INTO months VALUES (1, 10, 20), (2, NULL, 30);

SELECT * FROM months UNPIVOT (n FOR month IN (jan, feb));
--| 1	jan	10
--| 1	feb	20
--| 2	feb	30

SELECT * FROM months UNPIVOT INCLUDE NULLS (n FOR month IN (jan AS Jan, feb AS 'Feb.')) u
WHERE u.id = 2;
--| 2	Jan	NULL
--| 2	Feb.	30

SELECT * FROM sales UNPIVOT (n FOR what IN (shop, season));
-- error: SemanticError: CAST one first

UNPIVOT months ON COLUMNS(* EXCLUDE (id)) INTO NAME month VALUE n ORDER BY n LIMIT 1;
--| 1	jan	10
