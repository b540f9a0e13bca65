"""What every layer shares: types, values, errors, settings and the context of a task."""
