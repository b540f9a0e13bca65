"""Cuts a plan into stages, and chooses each join and exchange from the sizes seen so far."""
