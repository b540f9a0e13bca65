CREATE TABLE accounts (id INT, balance INT NOT NULL, tier STRING DEFAULT 'basic') PARTITIONED BY (region STRING);
INSERT INTO accounts VALUES (1, 10, 'gold', 'eu'), (2, 20, 'gold', 'eu'), (3, 30, 'gold', 'us'), (NULL, 40, 'gold', 'us');
CREATE TABLE moves (id INT, amount INT);
INSERT INTO moves VALUES (1, -10), (2, 5), (4, 7), (5, -1), (NULL, 3);

-- The first clause that holds wins. In WHEN NOT MATCHED, a bare name is the source's.
MERGE INTO accounts AS a USING moves m ON a.id = m.id
WHEN MATCHED AND balance + amount = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET balance = balance + amount
WHEN NOT MATCHED AND amount > 0 THEN INSERT VALUES (id, amount, DEFAULT, 'new');
SELECT * FROM accounts;
--| 2	25	gold	eu
--| 3	30	gold	us
--| NULL	40	gold	us
--| 4	7	basic	new
--| NULL	3	basic	new

MERGE INTO accounts USING (SELECT 6 AS k UNION ALL SELECT 2 UNION ALL SELECT 2) s ON id = k
WHEN NOT MATCHED THEN INSERT (region, id, balance) VALUES ('eu', k, 0);
MERGE INTO accounts a USING accounts b ON a.id = b.id + 1 AND a.region <> 'new'
WHEN MATCHED AND b.id IN (SELECT id FROM moves) THEN UPDATE SET tier = concat('after ', b.id);
MERGE INTO accounts a USING (SELECT 5 AS most) s ON a.balance < s.most AND a.id IS NULL
WHEN MATCHED THEN DELETE;
SELECT * FROM accounts;
--| 2	25	gold	eu
--| 3	30	after 2	us
--| NULL	40	gold	us
--| 4	7	basic	new
--| 6	0	basic	eu

INSERT INTO moves VALUES (2, 1);
MERGE INTO accounts a USING moves m ON a.id = m.id WHEN MATCHED AND amount = 1 THEN DELETE;
-- error: DataError: matches more than one row
MERGE INTO accounts a USING moves m ON a.id = m.id WHEN NOT MATCHED THEN INSERT VALUES (m.id, NULL, 'x', 'eu');
-- error: DataError: 'balance' of default.accounts is NOT NULL
SELECT count(*), sum(balance) FROM accounts;
--| 5	102
SET hive.merge.cardinality.check=false;
MERGE INTO accounts a USING moves m ON a.id = m.id WHEN MATCHED THEN DELETE;
SELECT count(*), sum(balance) FROM accounts;
--| 3	70

MERGE INTO accounts a USING moves m ON a.id = m.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET balance = 1;
-- error: SemanticError: needs a condition
MERGE INTO accounts a USING moves m ON a.id = m.id WHEN NOT MATCHED THEN INSERT (balance) VALUES (1) WHEN MATCHED THEN DELETE;
-- error: SemanticError: must come before
MERGE INTO accounts a USING moves m ON a.id = m.id WHEN NOT MATCHED THEN INSERT VALUES (1);
-- error: SemanticError: takes 4 columns
MERGE INTO accounts a USING moves a ON true WHEN MATCHED THEN DELETE;
-- error: SemanticError: two tables are called 'a'
MERGE INTO (SELECT 1) a USING moves m ON true WHEN MATCHED THEN DELETE;
-- error: SemanticError: only a table
