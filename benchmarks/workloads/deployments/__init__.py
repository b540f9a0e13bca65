"""The command, the server, a cluster and object storage."""
