CREATE DATABASE sales COMMENT 'Shops' WITH DBPROPERTIES ('b' = '1', 'a' = '2');
CREATE SCHEMA `Far` LOCATION 'elsewhere';
CREATE DATABASE IF NOT EXISTS sales;

CREATE DATABASE Sales;
-- error: SemanticError: already exists

CREATE DATABASE `../up`;
-- error: ParseError: expected a database name
CREATE DATABASE `a-b`;
-- error: SemanticError: a database name is

SHOW DATABASES;
-- ordered
--| default
--| far
--| sales

SHOW SCHEMAS LIKE 's*|F.R';
--| far
--| sales

DESCRIBE DATABASE EXTENDED sales;
--| sales	Shops	{{dir}}/warehouse/sales.db			{a=2, b=1}

DESCRIBE DATABASE far;
-- contains: {{dir}}/elsewhere

USE sale;
-- error: SemanticError: did you mean 'sales'?

USE sales;
CREATE TABLE orders (id INT);
CREATE TABLE `far.visits` (id INT);

SHOW TABLES;
--| orders

SHOW TABLES IN far 'v*';
--| visits

SHOW TABLES IN nowhere;
-- error: SemanticError: unknown database

CREATE TABLE nowhere.t (id INT);
-- error: SemanticError: unknown database

DROP DATABASE sales;
-- error: SemanticError: CASCADE

DROP DATABASE default;
-- error: SemanticError: cannot be dropped

DROP DATABASE nowhere;
-- error: SemanticError: unknown database

DROP DATABASE IF EXISTS nowhere;
DROP DATABASE sales CASCADE;

SHOW DATABASES;
--| default
--| far
