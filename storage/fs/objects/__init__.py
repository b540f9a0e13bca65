"""Tables on object storage. docs/object-storage.md has the protocol."""
