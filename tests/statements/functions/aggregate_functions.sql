CREATE TABLE t (g string, i int, d decimal(5,2), x double, s string);

INSERT INTO t VALUES ('a', 2147483647, 1.25, 1, 'p'), ('a', 2147483647, 2.50, 2, 'q'), ('b', NULL, NULL, NULL, NULL);

INSERT INTO t VALUES ('a', 1, 0.01, 6, 'p'), ('a', NULL, NULL, 7, NULL), ('c', 5, -1, 0.1, '3');

SELECT g, count(*), count(i), count(i, x), sum(i), avg(i), sum(d), avg(d), sum(s), min(s), max(d) FROM t GROUP BY g;
--| a	4	3	3	4294967295	1.431655765E9	3.76	1.25333333333333333333333333	0.0	p	2.50
--| c	1	1	1	5	5.0	-1.00	-1.00000000000000000000000000	3.0	3	-1.00
--| b	1	0	0	NULL	NULL	NULL	NULL	NULL	NULL	NULL

SELECT g, round(variance(x), 6), round(var_samp(x), 6), round(stddev(x), 6), round(covar_pop(x, 2 * x), 6), round(corr(x, d), 6), round(regr_slope(3 * x, x), 6), regr_count(x, d), regr_avgx(x, d), regr_avgy(x, d) FROM t GROUP BY g;
--| a	6.5	8.666667	2.54951	13.0	-0.754409	3.0	3	1.253333	3.0
--| c	0.0	NULL	0.0	0.0	NULL	NULL	1	-1.000000	0.1
--| b	NULL	NULL	NULL	NULL	NULL	NULL	0	NULL	NULL

SELECT g, sort_array(collect_list(s)), sort_array(collect_set(s)), size(collect_set(array(s))), max(struct(x, s)), min(array(x)) FROM t GROUP BY g;
--| a	["p","p","q"]	["p","q"]	3	{"col1":7.0,"col2":null}	[1.0]
--| b	[]	[]	1	{"col1":null,"col2":null}	[null]
--| c	["3"]	["3"]	1	{"col1":0.1,"col2":"3"}	[0.1]

SELECT g, percentile(x, 0.5), percentile(x, array(0, 0.25, 1)), round(percentile_approx(x, 0.6, 100), 6), histogram_numeric(x, 2) FROM t GROUP BY g;
--| b	NULL	NULL	NULL	NULL
--| c	0.1	[0.1,0.1,0.1]	0.1	[{"x":0.1,"y":1.0}]
--| a	4.0	[1.0,1.75,7.0]	6.0	[{"x":1.5,"y":2.0},{"x":6.5,"y":2.0}]

SELECT count(*), sum(i), avg(d), min(s), variance(x), corr(x, x), collect_list(i), percentile(i, 0.5), histogram_numeric(x, 2) FROM t WHERE g = 'none';
--| 0	NULL	NULL	NULL	NULL	NULL	[]	NULL	NULL

SELECT sum(null), avg(null), max(null), count(null), sum(1), max(if(x > 6, cast('NaN' AS double), x)), percentile(x, 0.5), variance(0.1D) FROM t;
--| NULL	NULL	NULL	0	6	NaN	2.0	0.0

SELECT percentile(i, 1.5) FROM t;
-- error: SemanticError: percentile takes fractions from 0 to 1, not 1.5

SELECT percentile(i, x) FROM t;
-- error: SemanticError: argument 2 of percentile must be a constant

SELECT sum(i > 1) FROM t;
-- error: SemanticError: sum takes (number), but was given (boolean)

-- Only the final sum must fit its type.
CREATE TABLE wide (b bigint, d decimal(38,0));

INSERT INTO wide VALUES (9000000000000000000, 90000000000000000000000000000000000000), (9000000000000000000, 90000000000000000000000000000000000000);

INSERT INTO wide VALUES (-9000000000000000000, -90000000000000000000000000000000000000), (1, 90000000000000000000000000000000000000);

SELECT sum(b), avg(b), sum(if(b = 1, 1, d)) FROM wide;
--| 9000000000000000001	2.25E18	90000000000000000000000000000000000001

SELECT sum(abs(b)) FROM wide;
-- error: DataError: sum(abs(b)) overflows bigint

SELECT sum(abs(d)) FROM wide;
-- error: DataError: sum(abs(d)) overflows decimal(38,0)

SET warre.overflow=hive;

SELECT sum(abs(b)), sum(abs(d)) FROM wide;
--| 8553255926290448385	NULL
