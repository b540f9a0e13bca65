"""The blocks of rows that pass between stages, in memory or spilled to disk."""
