"""Runs a source or a plain script in a supervised process, and turns its failures into messages."""
