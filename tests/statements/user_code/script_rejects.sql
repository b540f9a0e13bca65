-- What cannot be read in a script's output is counted and listed.

-- bytes: output.txt
--| 1\ta\nmany\tb\n3\n4\td\te\n\tf\n

SELECT TRANSFORM (1) USING 'cat {{dir}}/output.txt' AS (n INT, s STRING);
--| 1	a
--| NULL	b
--| 3	NULL
--| 4	d
--| NULL	f
-- warning: 3 lines or cells of script

SHOW REJECTS;
-- contains: 2	many\tb	the value of n is not a valid int
-- contains: 3	3	the line has fewer fields than the AS clause's 2
-- contains: 4	4\td\te	the line has more fields

SELECT TRANSFORM (300) USING 'cat' AS (n TINYINT);
--| NULL
-- warning: line 1: the value of n is not a valid tinyint

-- With no AS, a line may have any number of tabs.

SELECT TRANSFORM ('a') USING 'cat';
--| a	NULL
