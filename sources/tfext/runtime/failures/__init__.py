"""Notices failures that Python would let pass, and turns any exception into a short message."""
