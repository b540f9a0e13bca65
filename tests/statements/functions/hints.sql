CREATE TABLE t (status INT, min_price INT, p95 INT, user_id INT);

SELECT stauts FROM t;
-- error: SemanticError: unknown column 'stauts'; did you mean 'status'?

SELECT userid FROM t;
-- error: SemanticError: unknown column 'userid'; did you mean 'user_id'?

SELECT lenght('a');
-- error: SemanticError: unknown function 'lenght'; did you mean 'length'?

SELECT dateformat(now(), 'yyyy');
-- error: SemanticError: unknown function 'dateformat'; did you mean 'date_format'?

SELECT cuont(*) FROM t;
-- error: SemanticError: unknown function 'cuont'; did you mean 'count'?

SELECT row_numer() OVER (ORDER BY status) FROM t;
-- error: SemanticError: unknown function 'row_numer'; did you mean 'row_number'?

SELECT strftime(now(), '%Y');
-- error: SemanticError: unknown function 'strftime'; here that is written date_format(time, 'yyyy-MM-dd')

SELECT json_extract('{}', '$.a');
-- error: SemanticError: unknown function 'json_extract'; here that is written get_json_object(json, '$.key')

SELECT approx_distinct(status) FROM t;
-- error: SemanticError: unknown function 'approx_distinct'; here that is written approx_count_distinct(x)
