"""The built-in sources for Google Cloud."""
