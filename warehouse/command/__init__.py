"""The parts of the `warre` command: running scripts, and its subcommands."""
