"""Talking to an API that a query names: its presets, credentials, throttling and refusals."""
