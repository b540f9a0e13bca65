CREATE TABLE t (id INT, name STRING, tier STRING DEFAULT 'basic') PARTITIONED BY (region STRING);
INSERT INTO t BY NAME SELECT 'eu' AS region, 'ann' AS name, 1 AS id;
INSERT INTO t PARTITION (region = 'us') BY NAME SELECT 'gold' AS tier, 2 AS id;
SELECT * FROM t;
--| 1	ann	basic	eu
--| 2	NULL	gold	us
INSERT INTO t BY NAME SELECT 3 AS id, 'x' AS nmae, 'eu' AS region;
-- error: SemanticError: did you mean 'name'?
INSERT INTO t BY NAME VALUES (3);
-- error: SemanticError: VALUES has no names

CREATE TABLE stock (item STRING, jars INT);
INSERT INTO stock VALUES ('honey', 1), ('wax', 2), ('pollen', 3), (NULL, 4);
CREATE TABLE counted AS SELECT 10 AS jars, 'honey' AS item, 'x' AS extra UNION ALL SELECT 50, 'mead', 'y';
MERGE INTO stock s USING counted c ON s.item = c.item
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *
WHEN NOT MATCHED BY SOURCE AND jars = 2 THEN DELETE
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET s.jars = -jars;
SELECT * FROM stock;
--| honey	10
--| mead	50
--| pollen	-3
--| NULL	-4

MERGE INTO stock s USING (SELECT 'honey' AS item UNION ALL SELECT 'honey' UNION ALL SELECT 'gum') c ON s.item = c.item
WHEN NOT MATCHED BY TARGET THEN INSERT (s.item) VALUES (c.item)
WHEN NOT MATCHED BY SOURCE THEN DELETE;
UPDATE stock s SET s.jars = s.jars + 1;
DELETE FROM stock AS s WHERE s.jars IS NULL AND s.item = 'gum';
SELECT * FROM stock;
--| honey	11

MERGE INTO stock s USING (SELECT 'honey' AS item) c ON s.item = c.item WHEN MATCHED THEN UPDATE SET *;
-- error: SemanticError: the source has no 'jars'
MERGE INTO stock s USING counted c ON s.item = c.item WHEN MATCHED THEN UPDATE SET c.jars = 1;
-- error: SemanticError: 'c' is not that table
MERGE INTO stock s USING counted c ON s.item = c.item WHEN NOT MATCHED BY SOURCE THEN UPDATE SET jars = c.jars;
-- error: SemanticError: 'c'
MERGE INTO stock s USING (SELECT * FROM counted WHERE FALSE) c ON s.item = c.item WHEN NOT MATCHED BY SOURCE THEN DELETE;
SELECT * FROM stock;
