-- SHOW FUNCTIONS, DESCRIBE FUNCTION, and the functions that tell of the session.

SHOW FUNCTIONS LIKE 'xpath_s*';
--| xpath_short
--| xpath_string

DESCRIBE FUNCTION lcase;
--| lower(string) - The string in lower case.

DESCRIBE FUNCTION EXTENDED lcase;
-- ordered
--| lower(string) - The string in lower case.
--| Synonyms: lower
--| Example:
--|   > SELECT lower('HiveQL');
--|   hiveql

DESCRIBE FUNCTION subtr;
--| Function 'subtr' does not exist.
-- warning: did you mean 'substr'?

-- file: mine.py
--| def shout(text: str) -> str:
--|     return text.upper()

ADD FILE mine.py;

CREATE TEMPORARY FUNCTION shout AS 'mine.shout';

SHOW FUNCTIONS LIKE 'shou*';
--| shout

DESCRIBE FUNCTION shout;
--| shout(string) -> string - A temporary function.

CREATE DATABASE other;

USE other;

SELECT current_database(), count(DISTINCT uuid()) FROM (VALUES (1), (2), (3), (4), (5)) t (n);
--| other	5
