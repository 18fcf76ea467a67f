"""Starts and watches other people's programs, for check, tunnel and guard."""
