-- A permanent function keeps its name from any built-in one that is not Hive's.
-- file: mine.py
--| def marked(text: str) -> str:
--|     return "mine"

CREATE FUNCTION split_part AS 'mine.marked' USING FILE '{{dir}}/mine.py';

SELECT split_part('a');
--| mine

DROP FUNCTION split_part;

SELECT split_part('a.b', '.', 2);
--| b
