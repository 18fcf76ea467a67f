"""The `tfext` command: one file for each subcommand."""
