-- So that decimal constants show the scale of their types.
SET hive.cbo.enable=false;

SELECT round(2.5), round(2.5D), round(15, -1), round(1.005D, 2), round('1.55', 1), round(1.25, 5), round(1234.5, -2), round(cast(1.25 AS float), 1), round(-0.04D, 1), round(1.5, null), round(1e308 * 10, 2);
--| 3	3.0	20	1.01	1.6	1.25000	1200	1.3	0.0	NULL	Infinity

SELECT bround(2.5), bround(2.5D), bround(25, -1), bround(1.25D, 1), bround(1.35, 1);
--| 2	2.0	20	1.2	1.4

SELECT round(1.2345D, n), round(1.2345, n) FROM (SELECT 1 AS n UNION ALL SELECT 3 UNION ALL SELECT NULL) t;
--| 1.2	1.2000
--| 1.235	1.2350
--| NULL	NULL

SELECT floor(-1.5), ceil(-1.5), floor('1.5'), floor(1e30), ceil(9007199254740993), abs(-128Y), abs('-1'), sign(-1.5), sign(2);
--| -2	-1	1	9223372036854775807	9007199254740993	128	1.0	-1	1.0

SELECT bin(0), bin(5Y), hex(-1), hex('aé'), hex(1.5), hex(unhex('F')), unhex('zz'), hex(cast(null AS int));
--| 0	101	FFFFFFFFFFFFFFFF	61C3A9	312E35	0F	NULL	NULL

SELECT width_bucket(1, 5, 25, 4), width_bucket(25, 5, 25, 4), width_bucket(10, 25, 5, 4), width_bucket(-0.3, -1.5, 1.5, 10), width_bucket(0.25D, 0, 1, 10), width_bucket(1, 0, 2, null);
--| 0	5	4	5	3	NULL

SELECT width_bucket(1, 2, 2, 4);
-- error: DataError: width_bucket(1, 2, 2, 4) needs bounds that differ and at least one bucket

SELECT rand(0), rand(-5), rand() < 1, rand() = rand();
--| 0.730967787376657	0.26930095796932485	true	false

SELECT hash(-1L), hash(5000000000L), hash(1.5D), hash(cast(1.5 AS float)), hash('aé'), hash(''), hash(cast('aé' AS varchar(5))), hash(true), hash(null), hash(1, 2);
--| 0	705032705	1073217536	1069547520	91239	0	121030	1	0	33

SELECT hash(1.50), hash(100BD), hash(-12345678901234567890.123), hash(date '2020-01-01'), hash(timestamp '1960-01-02 00:00:01.5'), hash(interval '1 2:3:4.5' day to second), hash(array(1, 2)), hash(map(1, 2, 3, 5)), hash(struct(1, 'a')), hash(array('a', null));
--| 466	3100	-647166411	18262	-1501489248	503493281	33	9	128	3007

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT ln(0), log(2, 8), log(1, 8), log10(0), log10(1000), log2(10), sqrt(-1), pow(-8, 0.5), pow(0, -1), asin(2), degrees(1), factorial(20), factorial(21);
--| NULL	3.0	NULL	NULL	3.0	3.3219280948873626	NULL	NaN	Infinity	NULL	57.29577951308232	2432902008176640000	NULL

SELECT conv('100', 2, 10), conv(-10, 16, -10), conv('-1', 10, 16), conv('zz', 36, 10), conv('1x2', 10, 10), conv('1', 1, 10), conv('ffffffffffffffffff', 16, 10), conv('ffffffffffffffff', 16, -10);
--| 4	-16	FFFFFFFFFFFFFFFF	1295	1	NULL	18446744073709551615	-1
