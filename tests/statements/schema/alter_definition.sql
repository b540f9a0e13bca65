CREATE TABLE t (id INT, s STRING, PRIMARY KEY (id) DISABLE) SKEWED BY (s) ON ('a', 'b');

ALTER TABLE t SET TBLPROPERTIES ('a' = '1', 'comment' = 'bees', 'EXTERNAL' = 'TRUE');
ALTER TABLE t UNSET TBLPROPERTIES ('a');
ALTER TABLE t UNSET TBLPROPERTIES IF EXISTS ('a');
ALTER TABLE t UNSET TBLPROPERTIES ('a');
-- error: SemanticError: unknown property
SHOW TBLPROPERTIES t;
--| EXTERNAL	TRUE
--| comment	bees

ALTER TABLE t INTO 4 BUCKETS;
-- error: SemanticError: has no buckets
ALTER TABLE t CLUSTERED BY (nope) INTO 2 BUCKETS;
-- error: SemanticError: unknown column 'nope'
ALTER TABLE t CLUSTERED BY (id) SORTED BY (s DESC) INTO 2 BUCKETS;
ALTER TABLE t INTO 4 BUCKETS;
ALTER TABLE t NOT SORTED;
ALTER TABLE t SET OWNER USER ann;
ALTER TABLE t TOUCH;
DESCRIBE FORMATTED t;
-- contains: Num Buckets:	4
-- contains: Sort Columns:	[]
-- contains: Owner:	ann
-- contains: Skewed Values:	[[a], [b]]
ALTER TABLE t CHANGE s word STRING;
-- error: SemanticError: NOT SKEWED first
ALTER TABLE t NOT SKEWED;
ALTER TABLE t CHANGE s word STRING;

-- A foreign key follows what it refers to.
CREATE TABLE child (n INT CONSTRAINT positive CHECK (n > 0), parent INT, s STRING);
ALTER TABLE child ADD CONSTRAINT fk FOREIGN KEY (parent) REFERENCES t (id) DISABLE NOVALIDATE RELY;
ALTER TABLE t CHANGE id key INT;
ALTER TABLE t RENAME TO parents;
SHOW CREATE TABLE child;
-- contains: REFERENCES `default`.`parents` (`key`) DISABLE RELY
ALTER TABLE child CHANGE n m INT;
-- error: SemanticError: in CHECK (n > 0)
ALTER TABLE child DROP CONSTRAINT positive;
ALTER TABLE child CHANGE n m INT;
ALTER TABLE child DROP CONSTRAINT positive;
-- error: SemanticError: unknown constraint

ALTER TABLE parents ADD CONSTRAINT second PRIMARY KEY (word) DISABLE;
-- error: SemanticError: already has the primary key
ALTER TABLE parents ADD CONSTRAINT fk UNIQUE (word) DISABLE;
-- error: SemanticError: already exists
ALTER TABLE child ADD CONSTRAINT loose FOREIGN KEY (s) REFERENCES parents (word) DISABLE;
-- error: SemanticError: is no PRIMARY KEY or UNIQUE
CREATE TABLE bad (n INT PRIMARY KEY);
-- error: SemanticError: never enforced
CREATE TABLE bad (n INT DEFAULT 'x');
-- error: SemanticError: must have the type int
CREATE TABLE bad (n DOUBLE DEFAULT rand());
-- error: SemanticError: DEFAULT takes a constant
CREATE TABLE bad (n INT CHECK (n + 1));
-- error: SemanticError: needs a boolean
CREATE TABLE bad (n INT CHECK (sum(n) > 1));
-- error: SemanticError: in CHECK
CREATE TABLE bad (n INT) PARTITIONED BY (p INT NOT NULL);
-- error: SemanticError: a partition column cannot
CREATE EXTERNAL TABLE bad (n INT NOT NULL);
-- error: SemanticError: an external table cannot

SHOW TABLE EXTENDED LIKE 'ch*';
-- contains: columns:struct columns { int m, int parent, string s}
-- lacks: parents
SHOW CONF 'warre.overflow';
-- contains: error	STRING

SHOW CONF 'hive.exec.parallel';
-- error: Unsupported: has no effect
