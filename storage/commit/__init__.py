"""The commit protocol, by which a statement's changes happen whole or not at all."""
