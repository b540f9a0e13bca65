"""What several of the functions of Trino's dialect share."""
