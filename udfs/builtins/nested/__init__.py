"""Functions of values that have parts: arrays, maps, structs, JSON, XML and URLs."""
