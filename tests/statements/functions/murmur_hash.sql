SELECT murmur_hash(true), murmur_hash(-5Y), murmur_hash(NULL), murmur_hash(CAST(NULL AS INT));
--| 1	-5	0	0

SELECT murmur_hash(300S), murmur_hash(32767S), murmur_hash(2147483647), murmur_hash(300000000000L);
--| 2107031704	-684075052	1133859967	-888935297

SELECT murmur_hash(CAST(12.34 AS FLOAT)), murmur_hash(12.34D), murmur_hash(DATE '1950-11-19');
--| -381747602	-2070733568	-431619185

SELECT murmur_hash(s) FROM (SELECT '' s UNION ALL SELECT 'test string' UNION ALL SELECT NULL) t;
--| -965378730
--| -138301454
--| 0

SELECT murmur_hash(array(5S, 8S, 13S)), murmur_hash(array('test1', 'test2', 'test3', 'test4'));
--| -905011156	1305539282

SELECT murmur_hash(CAST(12.34 AS FLOAT), array(5S, 8S, 13S), map('key', 123L));
--| 932898434

-- A decimal is hashed as its digits, and a timestamp with no fraction as its seconds.
SELECT murmur_hash(3.000BD) = murmur_hash(unhex('03')), murmur_hash(-1.29BD) = murmur_hash(unhex('FF7F')),
  murmur_hash(TIMESTAMP '1970-01-01 00:05:00') = murmur_hash(300),
  murmur_hash(TIMESTAMP '1970-01-01 00:00:01.12') = murmur_hash(unhex('8000000115'));
--| true	true	true	true

SELECT murmur_hash(TIMESTAMP '1969-12-31 23:59:59.654321') = murmur_hash(unhex('FFFFFFFF8501E240FF')),
  murmur_hash(CAST(128 AS DECIMAL(38, 20))) = murmur_hash(unhex('0080'));
--| true	true

SELECT hash(-1.29BD), hash(123456789012345678901234567.891BD), hash(CAST(100 AS DECIMAL(10, 3))),
  hash(-99999999999999999999999999999999999999BD), hash(CAST(NULL AS DECIMAL(5, 2)));
--| -3997	-748148535	3100	427198386	0
