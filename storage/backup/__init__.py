"""`warre backup`: a consistent copy of a warehouse, which is itself a warehouse."""
