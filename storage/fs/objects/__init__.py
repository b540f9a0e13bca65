"""Tables on object storage. docs/reference/object-storage.md has the protocol."""
