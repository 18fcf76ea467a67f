"""The built-in local sources."""
