-- settings: default only
-- file: code/places.py
--| from pathlib import Path
--| NAMES = dict(line.split() for line in Path(__file__).with_name("names.txt").read_text().splitlines())
--| def country(code: str) -> str | None:
--|     """The name of a country.
--|
--|     NULL if it is unknown."""
--|     return NAMES.get(code)
-- file: code/names.txt
--| fr France

CREATE DATABASE geo;

CREATE FUNCTION geo.country AS 'places.country' USING FILE 'code/places.py';
-- error: UserCodeError: name all that it reads in USING FILE

CREATE FUNCTION geo.country AS 'places.country' USING FILE 'code/places.py', FILE 'code/names.txt';

CREATE FUNCTION geo.country(x INT) RETURNS INT LANGUAGE PYTHON AS $$ return x $$;
-- error: SemanticError: already exists

CREATE FUNCTION IF NOT EXISTS geo.country AS 'absent.f';

SELECT geo.country('fr'), GEO.Country('xx'), `geo.country`('fr');
--| France	NULL	France

SELECT country('fr');
-- error: SemanticError: unknown function

SHOW FUNCTIONS LIKE 'geo.*';
--| geo.country

SHOW FUNCTIONS LIKE 'country';
--| geo.country

DESCRIBE FUNCTION EXTENDED geo.country;
--| geo.country(string) -> string - The name of a country.
--|
--| NULL if it is unknown.
--| Function: places.country
--| File: names.txt
--| File: places.py

-- A view keeps the meaning that names had in its database.
USE geo;
CREATE VIEW default.v AS SELECT country('fr') AS name;
USE default;
CREATE TEMPORARY FUNCTION country(code STRING) RETURNS STRING LANGUAGE PYTHON AS $$ return 'mine' $$;
RELOAD FUNCTIONS;

SELECT name, country('fr') FROM v;
--| France	mine

CREATE OR REPLACE FUNCTION geo.country(code STRING) RETURNS STRING LANGUAGE PYTHON AS $$
    # it's neither SQL's comment -- nor its "end"; nor its escape
    import re
    return re.sub(r'\w', '\\g<0>;', code)
$$;
-- warning: call this as geo.country

SELECT * FROM v;
--| f;r;

DROP TEMPORARY FUNCTION geo.country;
-- error: SemanticError: use DROP FUNCTION

DROP DATABASE geo;
-- error: SemanticError: still has functions

DROP DATABASE geo CASCADE;

SELECT * FROM v;
-- error: SemanticError: unknown function

CREATE FUNCTION round(x DOUBLE) RETURNS DECIMAL(4,1) DETERMINISTIC LANGUAGE PYTHON AS $$ return round(x) + 1 $$;
-- warning: call this as default.round

SELECT round(1.2D), default.round(1.2D), default.round(NULL);
--| 1.0	2.0	NULL

DROP FUNCTION round;
DROP FUNCTION IF EXISTS round;

SHOW FUNCTIONS LIKE 'default.*';

CREATE TEMPORARY FUNCTION either(a ARRAY<INT>, b MAP<STRING,DATE>) RETURNS STRING
LANGUAGE PYTHON CALLED ON NULL INPUT AS $$
def show(value): return str(value)
def either(a: list[int], b): return show(a or b["k"].year)
$$;

SELECT either(array(1), NULL), either(NULL, map('k', DATE '2001-02-03'));
--| [1]	2001

CREATE TEMPORARY FUNCTION first_y(points ARRAY<STRUCT<x:INT,y:STRING>>) RETURNS STRING
LANGUAGE PYTHON AS $$ return points[0]["y"] $$;

-- Fields with the right names may come in any order. Others go by position.
SELECT first_y(array(named_struct('y', 'a', 'x', 1))), first_y(array(struct(1, 'b')));
--| a	b

CREATE TEMPORARY FUNCTION later(t TIMESTAMP WITH LOCAL TIME ZONE) RETURNS TIMESTAMP WITH LOCAL TIME ZONE
LANGUAGE PYTHON AS $$ return t.replace(year=t.year + 1) $$;

SELECT later(TIMESTAMPLOCALTZ '2020-01-01 02:00:00 Europe/Paris');
--| 2020-12-31 17:00:00

CREATE TEMPORARY FUNCTION twice(n INT) RETURNS INT LANGUAGE PYTHON AS $$
import polars as pl
def twice(n: pl.Series): return n * 2
$$;

SELECT twice(4);
--| 8

CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT LANGUAGE PYTHON AS $$ return x + $$;
-- error: ParseError: not valid Python

CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT LANGUAGE PYTHON AS $$ x + 1 $$;
-- error: SemanticError: a body with a return

CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT LANGUAGE PYTHON AS $$ def f(a, b): return a $$;
-- error: SemanticError: declares (x), but f takes (a, b)

CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT LANGUAGE JAVA AS $$ return x $$;
-- error: Unsupported: LANGUAGE JAVA

CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT LANGUAGE PYTHON AS $$ return 1 // x $$;

SELECT f(0);
-- error: UserCodeError: return 1 // x

SELECT $$text$$;
-- error: ParseError: expected
