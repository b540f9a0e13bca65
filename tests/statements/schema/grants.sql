-- settings: default only
-- Roles and grants as the operator gives them. tests/warehouse/grants has what they allow.

CREATE DATABASE d;
CREATE TABLE d.t (a INT, b STRING);
CREATE VIEW d.v AS SELECT a FROM d.t;

SET ROLE admin;
SHOW CURRENT ROLES;
--| admin
--| public

CREATE ROLE Analysts;
CREATE ROLE IF NOT EXISTS analysts;
CREATE ROLE analysts;
-- error: SemanticError: role analysts already exists
CREATE ROLE leads;
SHOW ROLES;
--| admin
--| analysts
--| leads
--| public

GRANT ROLE analysts TO USER Ann, ROLE leads WITH ADMIN OPTION;
GRANT leads TO analysts;
-- error: SemanticError: would be a member of itself
GRANT analists TO USER bob;
-- error: SemanticError: did you mean 'analysts'?
SHOW PRINCIPALS analysts;
-- contains: Ann	USER	true
REVOKE ADMIN OPTION FOR analysts FROM USER Ann;
SHOW ROLE GRANT USER Ann;
-- contains: analysts	false
REVOKE analysts FROM USER ann;
-- error: SemanticError: was not granted to ann

GRANT SELECT (a), INSERT ON TABLE d.t TO ROLE analysts WITH GRANT OPTION;
SHOW GRANT ROLE analysts ON TABLE d.t;
-- contains: d	t		[a]	analysts	ROLE	SELECT	true
GRANT SELECT ON ALL TABLES IN SCHEMA d TO 'cy@example.com';
SHOW GRANTS ON d.v;
-- contains: d	v			cy@example.com	USER	SELECT	false
GRANT ALL PRIVILEGES ON d.* TO leads;
SHOW GRANT ROLE leads ON ALL;
-- contains: d				leads	ROLE	CREATE	false
REVOKE INSERT ON d.t FROM leads;
-- warning: nothing was revoked
-- warning: leads still has INSERT on table d.t
SHOW GRANT USER nobody ON SERVER;

GRANT SELEKT ON d.t TO leads;
-- error: ParseError: did you mean SELECT?
GRANT SELECT (c) ON d.t TO leads;
-- error: SemanticError: unknown column 'c'
GRANT DELETE (a) ON d.t TO leads;
-- error: SemanticError: DELETE is not a privilege on a column
GRANT DROP ON d.t TO leads;
-- error: SemanticError: SET OWNER
GRANT SELECT ON d.t TO GROUP staff;
-- error: Unsupported: use a role
CREATE USER bob;
-- error: Unsupported: --add-user

ALTER VIEW d.v OWNER TO leads;
ALTER SCHEMA d SET AUTHORIZATION USER Ann;
DESCRIBE DATABASE d;
-- contains: Ann	USER
DROP ROLE leads;
-- error: SemanticError: role leads owns d.v
DROP ROLE admin;
-- error: SemanticError: built in
DROP ROLE analysts;
SHOW GRANT ON d.t;
-- lacks: analysts

-- Habits from PostgreSQL get the way to do it here.
ALTER USER ada WITH PASSWORD 'x';
-- error: Unsupported: changes their password
ALTER DEFAULT PRIVILEGES IN SCHEMA default GRANT SELECT ON TABLES TO ada;
-- error: Unsupported: covers its later tables too
GRANT CONNECT ON DATABASE default TO ada;
-- error: SemanticError: grant USAGE
