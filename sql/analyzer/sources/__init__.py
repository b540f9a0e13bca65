"""Plans what FROM reads: tables, views, joins, table functions and pivots."""
