-- Arithmetic, comparisons, literals and subscripts. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT -7 / 2;
--| -3

SELECT 1 / 0;
-- error: DataError: division by zero in 1 / 0

SELECT 1e0 / 0, 0e0 / 0;
--| Infinity	NaN

SELECT 1.0 / 0;
-- error: DataError: division by zero in 1.0 / 0

SELECT 1 % 0;
-- error: DataError: division by zero in 1 % 0

SELECT 1e0 % 0, 7.5 % 2, 1.0 / 3, 2 / 3.00, typeof(1.0 / 3), typeof(1.5 * 2);
--| NaN	1.5	0.3	0.67	decimal(2,1)	decimal(12,1)

SELECT typeof(1.5 + BIGINT '2'), typeof(REAL '1' / 2), typeof(TINYINT '1' + TINYINT '2');
--| decimal(21,1)	real	tinyint

SELECT typeof(1.5 % 2);
--| decimal(2,1)

SELECT 2147483647 + 1;
-- error: DataError: 2147483647 + 1 overflows int

SELECT -2147483648 / -1;
-- error: DataError: -2147483648 / -1 overflows

SELECT -2147483648 % -1, typeof(-2147483648), NULL / 0, 1 + NULL;
--| 0	integer	NULL	NULL

SELECT '1' + 1;
-- error: SemanticError: + takes (number, number), but was given

SELECT -'1';
-- error: SemanticError: negative needs double where it was given

SELECT mod(7, -2), 0x1F, 1_000, 0b11, .5, 5., 1.e1, 00.50, DECIMAL '1' / DECIMAL '3';
--| 1	31	1000	3	0.5	5	10.0	0.50	0

SELECT CAST(1 AS decimal(38,10)) * CAST(2 AS decimal(38,10));
--| 2.00000000000000000000

SELECT CAST(1 AS decimal(38,10)) + CAST(2 AS decimal(38,0));
--| 3.0000000000

SELECT CAST(1 AS decimal(38,10)) / CAST(3 AS decimal(38,10));
--| 0.3333333333

SELECT 99999999999999999999999999999999999999 + 1;
-- error: DataError: 99999999999999999999999999999999999999 + 1 overflows decimal(38,0)

SELECT - -1, -(1.50), 1 - -1, nan() = nan(), nan() <> nan(), nan() > 1, 1 < nan();
--| 1	-1.50	2	false	true	false	false

SELECT nan() IS DISTINCT FROM nan(), nan() IN (nan()), nan() BETWEEN 0 AND infinity(), nan() = NULL;
--| false	false	false	NULL

SELECT nullif(nan(), nan());
--| NaN

SELECT '1' = 1;
-- error: SemanticError: cannot compare varchar with integer

SELECT DATE '2024-01-01' = '2024-01-01';
-- error: SemanticError: cannot compare date with varchar

SELECT true = 1;
-- error: SemanticError: cannot compare boolean with integer

SELECT coalesce(1, 'a');
-- error: SemanticError: coalesce needs varchar where it was given

SELECT CASE WHEN true THEN 1 ELSE 'a' END;
-- error: SemanticError: case needs varchar where it was given

SELECT ARRAY[1, 'a'];
-- error: SemanticError: array needs varchar where it was given

SELECT ARRAY[1, NULL] = ARRAY[1, NULL], ARRAY[1, NULL] = ARRAY[2, NULL], ARRAY[1] = ARRAY[1, 2];
--| NULL	false	false

SELECT ARRAY[] = ARRAY[], ROW(1, NULL) = ROW(1, NULL), ROW(1, NULL) <> ROW(2, NULL);
--| true	NULL	true

SELECT (1, NULL) IN ((1, 2), (2, 2));
--| NULL

SELECT MAP(ARRAY[1,2], ARRAY[1,NULL]) = MAP(ARRAY[2,1], ARRAY[NULL,1]);
--| NULL

SELECT MAP(ARRAY[1,2], ARRAY[1,3]) = MAP(ARRAY[2,1], ARRAY[3,1]);
--| true

SELECT ARRAY[ARRAY[1], NULL] = ARRAY[ARRAY[1], ARRAY[2]], ARRAY[1] < ARRAY[1, 2], (1, 2) < (1, 3);
--| NULL	true	true

SELECT CAST(NULL AS row(a int)) = ROW(1), nullif(ARRAY[1], ARRAY[1]), nullif(1, 1.0);
--| NULL	NULL	NULL

SELECT 1 IN (1.0, 2e0), 'a' IN ('a', NULL), 1 = ANY (VALUES 1, 2), 1 < ALL (VALUES 2, NULL);
--| true	true	true	NULL

SELECT 1 <> SOME (SELECT 1 WHERE false), 'a\b' LIKE 'a\b', 'a_b' LIKE 'a\_b', 'a\' LIKE '%\';
--| false	true	false	true

SELECT 'ab' LIKE 'a' || '%', 'a' LIKE NULL;
--| true	NULL

SELECT 'a' LIKE '!a' ESCAPE '!';
-- error: SemanticError: in '!a', only %, _ or !

SELECT 'it''s', '\n', U&'\00e9\+01F600', U&'#0041' UESCAPE '#', X'61 62';
--| it's	\n	é😀	A	ab

SELECT 'a' 'b';
-- error: ParseError: expected the end of the statement, but

SELECT 1 "a b", 1 days, 1 AS window, 1 minus, 1 /*+ x */;
--| 1	1	1	1	1

SELECT ARRAY[1][0];
-- error: DataError: trino:array(1)[0]: there is no item 0, of

SELECT ARRAY[1][-1];
-- error: DataError: trino:array(1)[-1]: there is no item -1, of

SELECT ARRAY[1][2];
-- error: DataError: trino:array(1)[2]: there is no item 2, of

SELECT ARRAY[NULL][1], ARRAY[1][NULL], MAP(ARRAY[1], ARRAY[NULL])[1];
--| NULL	NULL	NULL

SELECT MAP(ARRAY['a'], ARRAY[1])[NULL], CAST(NULL AS map(int,int))[1];
--| NULL	NULL

SELECT MAP(ARRAY[1], ARRAY[2])[BIGINT '1'], ARRAY[1] || 2;
--| 2	[1,2]

SELECT 'a' || 1;
-- error: SemanticError: concat takes (string, string...), but was given

SELECT trim(BOTH 'x' FROM 'xax'), trim(LEADING FROM '  a'), trim('xax', 'x');
--| a	a	a

SELECT trim(TRAILING 'x' FROM 'xax'), position('b' IN 'abc'), substring('abc' FROM 2 FOR 1);
--| xa	2	b

SELECT normalize('a', NFKC), if(false, 1), current_schema IS NULL OR true, typeof('abc');
--| a	NULL	true	varchar(3)

SELECT typeof(NULL), typeof(CAST(NULL AS row(a int, "b c" array(json)))), typeof(MAP());
--| unknown	row(a integer, b c array(json))	map(unknown, unknown)

SELECT typeof(ARRAY[]), typeof(INTERVAL '1' DAY);
--| array(unknown)	interval day to second

SELECT CAST(NULL AS row(date date, double precision, timestamp(3) with time zone));
--| NULL

SELECT CAST(ARRAY[1] AS bigint ARRAY), ARRAY[1,2][1] + 1, NOT true = false;
--| [1]	2	true

SELECT CAST(ARRAY['1', 'x'] AS array(int));
-- error: DataError: cannot cast ['1', 'x'] to array(integer)

SELECT try_cast(ARRAY['1', 'x'] AS array(int)), try_cast(ROW('1', 'x') AS row(a int, b int));
--| NULL	NULL

SELECT CAST(ARRAY[ARRAY['1', NULL], NULL] AS array(array(int)));
--| [[1,null],null]

SELECT CAST(MAP(ARRAY['1'], ARRAY[NULL]) AS map(int, int)), ARRAY[ROW(1, 2)][1][2];
--| {1:null}	2
