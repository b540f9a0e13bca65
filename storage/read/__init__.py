"""From a table's files to splits, and from a split to rows."""
