-- UPDATE ... FROM and DELETE ... USING.

CREATE TABLE stock (item STRING, jars INT) PARTITIONED BY (shop STRING);
INSERT INTO stock VALUES ('honey', 1, 'a'), ('wax', 2, 'a'), ('wax', 2, 'a'), ('mead', 3, 'b');
CREATE TABLE sales AS SELECT * FROM (VALUES ('honey', 10), ('wax', 20), ('wax', 30)) v (item, sold);
CREATE TABLE big AS SELECT 30 AS sold;

UPDATE stock SET jars = sold FROM sales WHERE stock.item = sales.item;
-- error: DataError: matches more than one row of the UPDATE's source

UPDATE stock s SET jars = jars + total FROM (SELECT item, sum(sold) AS total FROM sales GROUP BY item) t WHERE s.item = t.item;
SELECT * FROM stock;
--| honey	11	a
--| wax	52	a
--| wax	52	a
--| mead	3	b

UPDATE stock SET jars = big.sold FROM sales, big WHERE stock.item = sales.item AND sales.sold = big.sold;
UPDATE stock SET jars = other.jars FROM stock other WHERE stock.item = 'mead' AND other.item IN (SELECT min(item) FROM sales);
SELECT * FROM stock;
--| honey	11	a
--| wax	30	a
--| wax	30	a
--| mead	11	b

UPDATE stock SET jars = 0 FROM stock WHERE jars = 1;
-- error: SemanticError: two tables are called 'stock'

UPDATE stock SET sold = 0 FROM big;
-- error: SemanticError: sold

DELETE FROM stock USING sales WHERE item = 'wax';
-- error: SemanticError: item

WITH gone AS (SELECT item FROM sales WHERE sold > 10) DELETE FROM stock USING gone WHERE stock.item = gone.item;
DELETE FROM stock s USING sales JOIN big USING (sold) WHERE s.item = sales.item;
SELECT * FROM stock;
--| honey	11	a
--| mead	11	b
