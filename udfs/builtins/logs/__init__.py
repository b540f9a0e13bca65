"""Functions for what logs hold: addresses, user agents and messages."""
