"""Runs a source on this machine before it is in an archive."""
