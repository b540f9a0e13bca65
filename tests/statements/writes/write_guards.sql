CREATE TABLE hits (n INT) PARTITIONED BY (day INT, hr INT);

SET hive.exec.dynamic.partition.mode=strict;
INSERT INTO hits VALUES (1, 1, 1);
-- error: SemanticError: hive.exec.dynamic.partition.mode is strict
INSERT INTO hits PARTITION (day = 1, hr) VALUES (1, 1);

SET hive.exec.max.dynamic.partitions=2;
INSERT INTO hits PARTITION (day = 2, hr) VALUES (1, 1), (1, 2), (1, 3);
-- error: DataError: writes 3 partitions

SET hive.error.on.empty.partition=true;
INSERT INTO hits PARTITION (day = 2, hr) SELECT n, hr FROM hits WHERE n < 0;
-- error: DataError: writes no partition

SET hive.exec.dynamic.partition=false;
INSERT INTO hits PARTITION (day = 1, hr) VALUES (1, 1);
-- error: SemanticError: hive.exec.dynamic.partition is false
INSERT INTO hits PARTITION (day = 1, hr = 2) VALUES (2);
SELECT * FROM hits;
--| 1	1	1
--| 2	1	2
