SET warre.dialect=trino;

SELECT sqrt(-4), ln(0), log10(-1), log(2, 32), asin(2), power(1, nan()), greatest(nan(), 1),
  least(ARRAY[2], ARRAY[1, 5]);
--| NaN	-Infinity	NaN	5.0	NaN	NaN	1.0	[1,5]

SELECT round(1.005e0, 2), round(-2.5e0), round(7.55), round(7.55, 1), round(7.55, 4),
  round(75.5, -1), round(149, -2);
--| 1.0	-3.0	8	7.60	7.55	80.0	100

SELECT floor(-0.5e0), ceil(4.01), truncate(-4.99), truncate(4.99, 1), sign(-4.5), sign(-4),
  abs(-4.50);
--| -1.0	5	-4	4.90	-1	-1	4.50

SELECT abs(CAST(-128 AS TINYINT));
-- error: DataError: fits tinyint

SELECT x, width_bucket(x, 0, 10, 2), width_bucket(x, 10, 0, 2), width_bucket(x, ARRAY[1, 6])
FROM (VALUES -1, 3, 6, 11) t(x);
--| -1	0	3	0
--| 3	1	2	1
--| 6	2	1	2
--| 11	3	0	2

SELECT width_bucket(1, ARRAY[2, 1]);
-- error: DataError: rising order

SELECT min(random(3, 5)), max(random(3, 5)), max(random(1)) FROM UNNEST(sequence(1, 200)) t(n);
--| 3	4	0

SELECT bit_count(-1, 12), bitwise_left_shift(1, 32), bitwise_right_shift(-1, 31),
  bitwise_right_shift_arithmetic(-1, 99), to_base(-35, 36), from_base('-Z', 36);
--| 12	0	1	-1	-z	-35

SELECT from_base('12', 2);
-- error: DataError: the digits of a BIGINT

SELECT round(normal_cdf(0, 1, 1), 6), round(beta_cdf(2.5, 4, 0.3), 6),
  round(inverse_beta_cdf(2.5, 4, 0.9), 6), round(wilson_interval_lower(3, 9, 1.96), 6);
--| 0.841345	0.352198	0.630182	0.120582

SELECT cosine_similarity(map(ARRAY['a', 'b'], ARRAY[3e0, 4e0]), map(ARRAY['b'], ARRAY[2e0]));
--| 0.8
