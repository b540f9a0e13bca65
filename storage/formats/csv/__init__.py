"""CSV and its relatives, whatever their separator."""
