CREATE TABLE staff (id INT, name STRING, team STRING, pay DECIMAL(6,2));
INSERT INTO staff VALUES
  (1, 'ann', 'red', 10.5), (2, 'bob', 'red', 20), (3, 'cy', 'blue', 7.25), (4, 'di', NULL, NULL);

CREATE TABLE notes (id INT, note STRING);
INSERT INTO notes VALUES ('1', 1.5), (2.0, 10.25), (3, DEFAULT);
INSERT INTO TABLE notes (note, id) SELECT name, id FROM staff WHERE id = 4;
INSERT INTO notes (note) VALUES ('no id');
SELECT * FROM notes;
--| 1	1.5
--| 2	10.25
--| 3	NULL
--| 4	di
--| NULL	no id

CREATE TABLE parts (name STRING) PARTITIONED BY (year INT, team STRING);
INSERT INTO parts PARTITION (team = 'red', year = '07') VALUES ('static');
INSERT INTO parts PARTITION (year = 8, team) SELECT name, team FROM staff WHERE id = 3;
INSERT INTO parts PARTITION (year, team) (team, name, year) VALUES ('red', 'listed', 9);
WITH t AS (SELECT 'unnamed', 10, 'red') INSERT INTO parts SELECT * FROM t;
INSERT OVERWRITE TABLE parts PARTITION (year = 7, team = 'red') IF NOT EXISTS VALUES ('late');
SELECT * FROM parts;
--| static	7	red
--| cy	8	blue
--| listed	9	red
--| unnamed	10	red

FROM staff s JOIN (SELECT 'red' team) chosen USING (team)
INSERT OVERWRITE TABLE notes SELECT count(*), team GROUP BY team
INSERT INTO parts PARTITION (year = 11, team) SELECT s.name, team WHERE id > 0 ORDER BY id LIMIT 1;
SELECT * FROM notes;
--| 2	red
SELECT * FROM parts WHERE year = 11;
--| ann	11	red

INSERT INTO notes SELECT 1;
-- error: SemanticError: the INSERT takes 2 columns (id, note), but is given 1
INSERT INTO notes VALUES (array(1), 'a');
-- error: SemanticError: column 'id' is int, and cannot store array<int>
INSERT INTO notes (nte) VALUES ('a');
-- error: SemanticError: did you mean 'note'?
INSERT INTO notes PARTITION (id = 1) VALUES ('a');
-- error: SemanticError: has no partitions
INSERT INTO parts PARTITION (year = 1) VALUES ('a');
-- error: SemanticError: PARTITION must also name the column 'team'
INSERT INTO parts PARTITION (year, team = 'red') VALUES ('a', 1);
-- error: SemanticError: 'team' cannot have a value
INSERT INTO parts PARTITION (team, year) VALUES ('a', 'red', 1);
-- error: SemanticError: must be in the table's order: year, team
INSERT INTO parts PARTITION (year = 1, team) (name, year) VALUES ('a', 1);
-- error: SemanticError: 'year' already has its value in PARTITION
FROM staff INSERT OVERWRITE TABLE notes SELECT id, name INSERT INTO notes SELECT id, team;
-- error: SemanticError: is written twice
