-- Valid SQL that is nearly always a mistake is refused, and keeps its meaning in Hive's dialect.
-- settings: default only

CREATE TABLE t (id INT, name STRING, day STRING);
INSERT INTO t VALUES (1, 'ann', '2024-01-30'), (2, 'bob', '2024-01-31'), (3, 'cy', '2024-02-01');

SELECT id FROM t WHERE day = 2024-01-31;
-- error: ParseError: write '2024-01-31' for a date

SELECT id FROM t WHERE day > 2024/01/31;
-- error: ParseError: for a date

SELECT 2024 - 01 - 31, 2000-10-5, 2000/10/10.0 = 20;
--| 1992	1985	true

SELECT 0x10;
-- error: ParseError: 0x10 is no number

SELECT id FROM t WHERE name IN ('ann', 'bob' 'cy');
-- error: ParseError: put a comma between them

SELECT 'a' 'b';
--| ab

SELECT id name, day FROM t;
-- error: SemanticError: write id, name to select both

SELECT id AS name, id n, t.id day, id id FROM t WHERE id = 1;
--| 1	1	1	1

SELECT id FROM t WHERE 1 < id < 3;
-- error: SemanticError: join comparisons with AND or OR

SELECT id FROM t WHERE id = 2 || id = 1;
-- error: SemanticError: join comparisons with AND or OR

SELECT id FROM t WHERE id = 2 || id > 2;
-- error: SemanticError: join comparisons with AND or OR

SELECT id FROM t WHERE (id > 2) = 1 AND id > 2 = true;
--| 3

SELECT id / 1024^3 FROM t;
-- error: SemanticError: write power(a, b)

SELECT id ^ 2 FROM t;
-- error: SemanticError: write power(a, b)

SELECT (id) ^ (2), id ^ 4 FROM t WHERE id = 1;
--| 3	5

SELECT id FROM t ORDER BY 'name';
-- error: SemanticError: write `name` for the column

SELECT name, count(*) AS n FROM t GROUP BY name ORDER BY 'n' DESC;
-- error: SemanticError: write `n` for the column

SELECT count(*) FROM t GROUP BY 'name';
-- error: SemanticError: write `name` for the column

SELECT row_number() OVER (PARTITION BY 'name' ORDER BY id) FROM t;
-- error: SemanticError: write `name` for the column

SELECT 'name', count(*) FROM t GROUP BY 'name' ORDER BY 'anything';
--| name	3

SELECT timestamp '2020-01-01 00:00:00' > 20240101;
-- error: SemanticError: would be compared as seconds from 1970

ALTER TABLE t CHANGE name name DOUBLE;
-- error: SemanticError: may not hold them

CREATE TABLE sized (code VARCHAR(5), price DECIMAL(6,2), tags ARRAY<STRING>, big BIGINT);

ALTER TABLE sized CHANGE code code VARCHAR(2);
-- error: SemanticError: may not hold them

ALTER TABLE sized CHANGE price price DECIMAL(10,1);
-- error: SemanticError: may not hold them

ALTER TABLE sized CHANGE price price DECIMAL(4,2);
-- error: SemanticError: may not hold them

ALTER TABLE sized CHANGE tags tags ARRAY<CHAR(3)>;
-- error: SemanticError: may not hold them

ALTER TABLE sized CHANGE big big DOUBLE;
-- error: SemanticError: may not hold them

ALTER TABLE sized REPLACE COLUMNS (code VARCHAR(9), price DECIMAL(9,3), tags ARRAY<STRING>, big STRING);

CREATE TABLE daily (name STRING) PARTITIONED BY (day STRING);

INSERT INTO daily PARTITION (day) SELECT day, name FROM t;
-- error: SemanticError: select them in the order (name, day)

INSERT INTO daily SELECT day, upper(name) FROM t;
-- error: SemanticError: it would store 'day' in the column 'name'

INSERT INTO daily (day, name) SELECT day, name FROM t WHERE id = 1;
INSERT INTO daily SELECT day, day FROM t WHERE id = 2;
SELECT * FROM daily;
--| ann	2024-01-30
--| 2024-01-31	2024-01-31

SET timezone = 'UTC';
-- error: Unsupported: SET TIME ZONE

SET spark.sql.session.timeZone=UTC;
-- error: Unsupported: SET TIME ZONE

SELECT cast(id + 1700000000 AS TIMESTAMP) FROM t;
-- error: DataError: looks like seconds

SELECT to_epoch_milli(cast(1700000000000 AS TIMESTAMP));
--| 1700000000000

SELECT 1 ^ 2;
--| 3

SELECT from_unixtime(id + 1700000000000) FROM t WHERE id = 1;
-- error: DataError: 1700000000001 looks like milliseconds

CREATE TABLE by_day (id INT, name STRING) PARTITIONED BY (day STRING);
INSERT INTO by_day SELECT id, day, 'all' FROM t;

CREATE TABLE stamps (ts TIMESTAMP) STORED AS TEXTFILE TBLPROPERTIES ('timestamp.formats'='%Y-%m-%d');
-- error: Unsupported: write one such as 'yyyy-MM-dd HH:mm:ss'

SET warre.dialect=hive;

SELECT 2024-01-31, 0x10, 1 < 5 < 3, 2^3, 'ab' IN ('a' 'b'), id name FROM t WHERE id = 1 ORDER BY 'id';
--| 1992	0	true	1	true	1

SELECT year(cast(1700000000 AS TIMESTAMP));
--| 1970

INSERT INTO daily SELECT day, name FROM t WHERE id = 3;
SELECT name FROM daily WHERE day = 'cy';
--| 2024-02-01

SET warre.dialect=warre;
CREATE TABLE prices AS SELECT * FROM (VALUES (1, 'US', '1,200'), (2, 'FR', '5'), (3, 'FR', 'n/a')) v (id, country, price);

SELECT id FROM prices WHERE lower("contry") = 'us';
-- error: SemanticError: "contry" would be text

SELECT id FROM prices WHERE 2 < length(trim(CAST("typo" AS STRING)));
-- error: SemanticError: "typo" would be text

SELECT id FROM prices WHERE "typo" BETWEEN 1 AND 2;
-- error: SemanticError: "typo" would be text

SELECT count(*) FROM prices GROUP BY upper("contry");
-- error: SemanticError: "contry" would be text

SELECT id FROM prices WHERE country = upper("us") AND year("2024-01-31") = 2024 AND date_format(current_date, "EEEE") <> '';
--| 1

SELECT avg(price) OVER () FROM prices;
-- error: DataError: avg would leave out '1,200'

SELECT sum(price) OVER (ORDER BY id ROWS 1 PRECEDING) FROM prices;
-- error: DataError: sum would leave out '1,200'

SELECT stddev_pop(price) FROM prices;
-- error: DataError: would leave out '1,200'

SELECT id, avg(price) OVER (ORDER BY id DESC) FROM prices WHERE id > 1;
--| 2	5.0
--| 3	NULL

SELECT stddev_pop(price) FROM prices JOIN (SELECT 'FR' AS country) wanted USING (country);
--| 0.0

SELECT ARRAY['a', 'b'][1];
-- error: SemanticError: element_at(ARRAY[...], 1)

SELECT (['a', 'b'])[id] FROM prices;
-- error: SemanticError: element_at(ARRAY[...], 1)

SELECT element_at(ARRAY['a', 'b'], 1), array('a', 'b')[0], array[0][1] FROM (SELECT array(array(7, 8)) AS `array`) t;
--| a	a	8
