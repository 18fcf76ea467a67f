"""The HTTP client that families share."""
