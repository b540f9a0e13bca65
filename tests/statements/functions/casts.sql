-- So that decimal constants show the scale of their types.
SET hive.cbo.enable=false;

-- The errors that an overflow gives by default are in stored_values.sql.
SET warre.overflow=hive;

-- Text to numbers.
SELECT cast('1.9' AS int), cast('-.5' AS int), cast(' 7 ' AS int), cast('1e3' AS int), cast('.' AS int), cast('300' AS tinyint), cast('' AS bigint);
--| 1	0	7	NULL	NULL	NULL	NULL

SELECT cast(' 1 ' AS double), cast('1d' AS double), cast('inf' AS double), cast('-Infinity' AS double), cast('NaN' AS float), cast('nan' AS double);
--| 1.0	1.0	NULL	-Infinity	NaN	NULL

SELECT cast('1.005' AS decimal(5,2)), cast('-25e-3' AS decimal(5,2)), cast('999.995' AS decimal(5,2)), cast('x' AS decimal), cast(' 2.5 ' AS decimal);
--| 1.01	-0.03	NULL	NULL	3

SELECT cast('False' AS boolean), cast('' AS boolean), cast('0' AS boolean), cast('yes' AS boolean);
--| false	NULL	false	true

-- Between numbers.
SELECT cast(300 AS tinyint), cast(1e20 AS int), cast(1e20 AS smallint), cast(300.5 AS tinyint), cast(-2.7 AS int), cast(1.005D AS decimal(3,2)), cast(cast(1.1 AS float) AS double), cast(0.5 AS boolean), cast(true AS decimal(2,1)), cast(100 AS decimal(3,1));
--| 44	2147483647	-1	NULL	-2	1.01	1.100000023841858	true	1.0	NULL

-- Doubles print as Java prints them.
SELECT 1e7, 9999999.5D, 0.001D, 0.00012D, -1.5e300, cast(123456789 AS float), cast(4611686018427387904 AS double), 1e308 * 10;
--| 1.0E7	9999999.5	0.001	1.2E-4	-1.5E300	1.23456792E8	4.6116860184273879E18	Infinity

-- Dates and timestamps.
SELECT cast('2020-2-3' AS date), cast('2020-02-30' AS date), cast('2020-01-02 03:04:05' AS date), cast('20200102' AS date);
--| 2020-02-03	NULL	2020-01-02	NULL

SELECT cast('2020-01-02' AS timestamp), cast('2020-01-02T03:04:05.120Z' AS timestamp), cast('9999-12-31 23:59:59.123456789' AS timestamp), cast('2020-01-02 3:4' AS timestamp);
--| 2020-01-02 00:00:00	2020-01-01 19:04:05.12	9999-12-31 23:59:59.123456	2020-01-02 03:04:00

SELECT cast(1500 AS timestamp), cast(-1.5 AS timestamp), cast(1e30 AS timestamp), cast(timestamp '1969-12-31 23:59:59.5' AS bigint), cast(timestamp '1970-01-02 00:00:01.5' AS double), cast(date '2020-01-01' AS int);
--| 1969-12-31 16:00:01.5	1969-12-31 15:59:58.5	NULL	28799	115201.5	NULL

SELECT interval_year_month('-1-2'), interval_day_time('1 2:3:4.5'), interval_year_month('1-12');
--| -1-2	1 02:03:04.500000000	NULL

-- A cell is padded to its scale or length, and text made from it is not.
SELECT cast(1.5 AS decimal(5,3)), cast(cast(1.5 AS decimal(5,3)) AS string), cast('ab' AS char(4)), concat(cast('ab' AS char(4)), '|'), cast('abcdef' AS varchar(3)), cast(true AS string), cast(cast('é' AS binary) AS string);
--| 1.500	1.5	ab  	ab|	abc	TRUE	é

SELECT map(1, array(1.50, null)), named_struct('s', 'a"\n', 'd', date '2020-01-01', 'c', cast('a' AS char(2)), 'n', null), array(1e10);
--| {1:[1.5,null]}	{"s":"a\"\n","d":"2020-01-01","c":"a ","n":null}	[1.0E10]

SELECT cast(array('1', 'x') AS array<int>), cast(named_struct('a', 1.5) AS struct<b:int>), cast(map('1', 2) AS map<int,double>);
--| [1,null]	{"b":1}	{1:2.0}

SELECT cast(1 AS binary);
-- error: SemanticError: cannot cast int to binary

SELECT cast(1 AS date);
-- error: SemanticError: cannot cast int to date

SELECT cast(array(1) AS string);
-- error: SemanticError: cannot cast array<int> to string
