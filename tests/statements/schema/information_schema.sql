SELECT * FROM information_schema.views;
CREATE DATABASE shop;
CREATE TABLE shop.t (
  id INT NOT NULL, price DECIMAL(7, 2), CONSTRAINT pk PRIMARY KEY (id) DISABLE
) PARTITIONED BY (day VARCHAR(10));
CREATE VIEW v AS SELECT id FROM shop.t;

SELECT schema_name FROM information_schema.schemata;
--| default
--| shop
SELECT table_schema, t.table_name, table_type, count(*)
FROM information_schema.tables t JOIN information_schema.columns c USING (table_schema, table_name)
GROUP BY table_schema, t.table_name, table_type;
--| default	v	VIEW	1
--| shop	t	BASE_TABLE	3

USE information_schema;
SELECT ordinal_position, column_name, data_type, is_nullable, numeric_scale, is_partition_column
FROM columns WHERE table_name = 't';
--| 1	id	int	NO	0	NO
--| 2	price	decimal(7,2)	YES	2	NO
--| 3	day	varchar(10)	YES	NULL	YES
SELECT view_definition FROM views;
--| SELECT id FROM shop.t
SELECT view_name, table_schema, table_name FROM view_table_usage;
--| v	shop	t
SELECT constraint_type, enforced, column_name
FROM table_constraints JOIN key_column_usage USING (constraint_name);
--| PRIMARY KEY	NO	id
SHOW TABLES LIKE 'c*';
--| check_constraints
--| column_privileges
--| columns

CREATE TABLE t (a INT);
-- error: SemanticError: can only be queried
DROP VIEW views;
-- error: SemanticError: can only be queried
CREATE DATABASE information_schema;
-- error: SemanticError: can only be queried
