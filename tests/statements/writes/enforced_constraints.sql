CREATE TABLE orders (
  id INT NOT NULL,
  price DECIMAL(5,2) DEFAULT 1 CHECK (price > 0),
  day DATE DEFAULT current_date(),
  note STRING NOT NULL DISABLE,
  tags ARRAY<STRING>
) PARTITIONED BY (site STRING);

INSERT INTO orders PARTITION (site = 'a') (id) VALUES (1);
INSERT INTO orders VALUES (2, DEFAULT, default, DEFAULT, array('x'), 'b'), (3, NULL, NULL, 'default', array('y'), 'b');
INSERT INTO orders (site, id) SELECT 'c', 4;
SELECT id, price, day IS NULL, note, tags FROM orders;
--| 1	1.00	false	NULL	NULL
--| 2	1.00	false	NULL	["x"]
--| 3	NULL	true	default	["y"]
--| 4	1.00	false	NULL	NULL

INSERT INTO orders (site, price) VALUES ('a', 2);
-- error: DataError: 'id' of default.orders is NOT NULL
-- The value that would be stored is the one that is checked.
INSERT INTO orders (site, id) VALUES ('a', '');
-- error: DataError: NOT NULL
INSERT OVERWRITE TABLE orders PARTITION (site = 'a') (id, price) VALUES (5, 0.001);
-- error: DataError: CHECK
UPDATE orders SET price = -price WHERE id = 2;
-- error: DataError: CHECK
-- file: more.txt
--| \N
LOAD DATA LOCAL INPATH 'more.txt' INTO TABLE orders PARTITION (site = 'a');
-- error: DataError: NOT NULL

CREATE TABLE ids (id INT);
FROM orders INSERT INTO ids SELECT id INSERT INTO orders (site, id) SELECT site, nullif(id, 3);
-- error: DataError: NOT NULL
SELECT count(*) FROM ids;
--| 0

-- Rows that the query leaves out are not checked.
INSERT INTO orders (site, id) SELECT 'a', NULL FROM ids;
INSERT INTO ids VALUES (NULL), (4);
INSERT INTO orders (site, id) SELECT 'a', ids.id FROM ids JOIN orders USING (id);
SELECT count(*) FROM orders;
--| 5

CREATE TABLE fixed (id INT) PARTITIONED BY (day INT) TBLPROPERTIES ('immutable' = 'true');
INSERT INTO fixed PARTITION (day = 1) VALUES (1);
INSERT INTO fixed VALUES (2, 2);
INSERT INTO fixed VALUES (3, 3), (4, 1);
-- error: SemanticError: immutable
INSERT OVERWRITE TABLE fixed PARTITION (day = 1) VALUES (5);
SELECT * FROM fixed;
--| 5	1
--| 2	2
